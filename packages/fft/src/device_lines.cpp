#include "local_fft.hpp"

namespace ostraka::detail::fft {

/// Copies one element between some lines and a buffer. Neighbouring threads take neighbours in the
/// tensor.
template <class Real>
struct CopyLines {
  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const bool along = lines.stride == lines.element_bytes;
    const std::int64_t k = along ? item / lines.length : item % count;
    const std::int64_t i = along ? item % lines.length : item / count;
    auto* const own =
        reinterpret_cast<Real*>(lines.data + lines.starts[first + k] + lines.offset_of(i));
    auto* const buffered = reinterpret_cast<Real*>(buffer + k * pitch + i * lines.element_bytes);
    const Real* const from = gathers ? own : buffered;
    Real* const to = gathers ? buffered : own;
    to[0] = from[0] * scale;
    if (lines.element_bytes == sizeof(Real)) return;
    to[1] = real_length > 0 && (i == 0 || 2 * i == real_length) ? 0 : from[1] * scale;
  }

  Lines lines;
  std::int64_t first, count;
  std::byte* buffer;
  std::int64_t pitch;
  bool gathers;
  Real scale;
  /// If set, the modes that are their own conjugates lose their imaginary parts, as in NumPy.
  std::int64_t real_length;
};

namespace {

/// rocFFT may use it as scratch.
#ifdef KOKKOS_ENABLE_HIP
constexpr bool spoils_input = true;
#else
constexpr bool spoils_input = false;
#endif

template <class Real>
void run_blocks(const Launcher& launcher, const LinePass& pass, std::byte* gathered) {
  const LineShape& shape = pass.shape;
  const std::int64_t pitch = shape.pitch_bytes();
  std::byte* const results = gathered + (pass.block * pitch + 63) / 64 * 64;
  for (std::int64_t first = 0; first < pass.count; first += pass.block) {
    const std::int64_t count = std::min(pass.block, pass.count - first);
    // The block itself, if it lies as the plan takes it.
    const auto in_place = [&](const Lines& lines) -> std::byte* {
      std::byte* const start = lines.data + lines.starts[first];
      const bool is_dense = lines.stride == shape.complex_bytes && lines.starts.dims <= 1 &&
                            (count == 1 || lines.starts.strides[0] == pitch);
      const bool is_aligned = reinterpret_cast<std::uintptr_t>(start) % line_alignment == 0;
      return !shape.is_real() && count == pass.block && is_dense && is_aligned ? start : nullptr;
    };
    const auto copy = [&](const CopyLines<Real>& kernel) {
      launch_kernel("ostraka::lines",
                    Range<Launcher::Device>(launcher.device(), 0, count * kernel.lines.length),
                    kernel);
    };
    std::byte *from = in_place(pass.from), *const to =
                                               pass.scale == 1 ? in_place(pass.to) : nullptr;
    if (spoils_input && from != to) from = nullptr;
    if (from == nullptr)
      copy({pass.from, first, count, gathered, pitch, true, 1,
            shape.kind == Kind::to_real ? shape.length : 0});
    pass.plan->run(launcher, from != nullptr ? from : gathered, to != nullptr ? to : results);
    if (to == nullptr) copy({pass.to, first, count, results, pitch, false, Real(pass.scale), 0});
  }
  launcher.finish();
}

}  // namespace

void run_on_device(const Launcher& launcher, const LinePass& pass, std::byte* buffer) {
  pass.shape.complex_bytes == 8 ? run_blocks<float>(launcher, pass, buffer)
                                : run_blocks<double>(launcher, pass, buffer);
}

}  // namespace ostraka::detail::fft

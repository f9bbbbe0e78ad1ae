#include <algorithm>
#include <cstring>

#include "local_fft.hpp"

namespace ostraka::detail::fft {
namespace {

constexpr int most_block = 32;

/// Some lines at one end of a pass.
struct HostBlock {
  HostBlock(const Lines& all, std::int64_t first, int lines) : of(all), count(lines) {
    for (int k = 0; k < count; ++k) {
      starts[k] = all.data + all.starts[first + k];
      suits_library =
          suits_library && reinterpret_cast<std::uintptr_t>(starts[k]) % line_alignment == 0;
    }
  }

  const Lines& of;
  int count;
  std::byte* starts[most_block];
  bool suits_library = of.stride == of.element_bytes;
};

/// Calls `move(element in the tensor, element in the buffer)` in the order of the tensor's memory.
template <class Real, int Width, class Move>
void pair_elements(const HostBlock& block, std::byte* buffer, std::int64_t pitch,
                   const Move& move) {
  constexpr std::int64_t bytes = Width * sizeof(Real), rows_ahead = 8;
  const Lines lines = block.of;
  const std::int64_t length = lines.length, count = block.count;
  const auto pair = [&](std::byte* own, std::byte* buffered) {
    move(reinterpret_cast<Real*>(own), reinterpret_cast<Real*>(buffered));
  };
  if (lines.stride == bytes) {
    for (int k = 0; k < count; ++k) {
      std::byte* const line = block.starts[k];
      std::byte* const buffered = buffer + k * pitch;
      // Two loops, so that the usual one is vectorised.
      if (lines.order == nullptr) {
        for (std::int64_t i = 0; i < length; ++i) pair(line + i * bytes, buffered + i * bytes);
      } else {
        for (std::int64_t i = 0; i < length; ++i)
          pair(line + lines.offset_of(i), buffered + i * bytes);
      }
    }
    return;
  }
  std::byte* starts[most_block];  // No store can change a copy.
  std::copy_n(block.starts, count, starts);
  for (std::int64_t i = 0; i < length; ++i) {
    // The processor does not foresee strides of a page or more.
    const std::int64_t own = lines.offset_of(i),
                       ahead = lines.offset_of(std::min(i + rows_ahead, length - 1));
    for (std::int64_t k = 0; k < count; k += 64 / bytes) __builtin_prefetch(starts[k] + ahead);
    __builtin_prefetch(starts[count - 1] + ahead);  // The block may start within a cache line.
    for (int k = 0; k < count; ++k) pair(starts[k] + own, buffer + k * pitch + i * bytes);
  }
}

template <class Real, int Width>
void gather_lines(const HostBlock& block, std::byte* buffer, std::int64_t pitch) {
  pair_elements<Real, Width>(block, buffer, pitch, [](const Real* own, Real* buffered) {
    std::memcpy(buffered, own, Width * sizeof(Real));
  });
}

template <class Real, int Width>
void scatter_lines(const HostBlock& block, std::byte* buffer, std::int64_t pitch, Real scale) {
  pair_elements<Real, Width>(block, buffer, pitch, [scale](Real* own, const Real* buffered) {
    Real parts[Width];
    for (int part = 0; part < Width; ++part) parts[part] = buffered[part] * scale;
    std::memcpy(own, parts, sizeof(parts));
  });
}

template <class Real>
void run_block(const LinePass& pass, std::int64_t first, int count, std::byte* results) {
  const LineShape& shape = pass.shape;
  const std::int64_t pitch = shape.pitch_bytes();
  // Results take the place of lines that have been done.
  std::byte* const gathered = results + shape.lines * pitch;
  const HostBlock from(pass.from, first, count), to(pass.to, first, count);
  const bool reads_in_place = shape.lines == 1 && from.suits_library && shape.kind != Kind::to_real;
  const bool writes_in_place = shape.lines == 1 && to.suits_library && pass.scale == 1 &&
                               !(reads_in_place && pass.from.data == pass.to.data);
  if (!reads_in_place) {
    shape.kind == Kind::from_real ? gather_lines<Real, 1>(from, gathered, pitch)
                                  : gather_lines<Real, 2>(from, gathered, pitch);
  }
  // The library is given a whole batch, and subnormal leftovers would slow it.
  if (count < shape.lines) std::memset(gathered + count * pitch, 0, (shape.lines - count) * pitch);
  for (int k = 0; k < count && shape.kind == Kind::to_real; ++k) {
    auto* const parts = reinterpret_cast<Real*>(gathered + k * pitch);
    parts[1] = 0;
    if (shape.length % 2 == 0) parts[shape.length + 1] = 0;
  }
  for (std::int64_t k = 0; k < count; k += shape.lines) {
    pass.plan->run({}, reads_in_place ? from.starts[k] : gathered + k * pitch,
                   writes_in_place ? to.starts[k] : results + k * pitch);
  }
  if (writes_in_place) return;
  shape.kind == Kind::to_real ? scatter_lines<Real, 1>(to, results, pitch, Real(pass.scale))
                              : scatter_lines<Real, 2>(to, results, pitch, Real(pass.scale));
}

}  // namespace

void run_on_host(const LinePass& pass, std::int64_t first, std::int64_t last, std::byte* buffer) {
  for (; first < last; first += pass.block) {
    const auto count = static_cast<int>(std::min(pass.block, last - first));
    pass.shape.complex_bytes == 8 ? run_block<float>(pass, first, count, buffer)
                                  : run_block<double>(pass, first, count, buffer);
  }
}

}  // namespace ostraka::detail::fft

#include "parameter_sample.hpp"

#include <cstring>

#include "kernels/launch/launcher.hpp"
#include "kernels/simd/instruction_set.hpp"
#include "kernels/types/type_switch.hpp"
#include "layer_shardings.hpp"

namespace ostraka::detail::moe {

/// Reads one element from each of `samples` equal runs of a piece, or all of a smaller piece.
template <class T>
struct SampleElements {
  static constexpr int most_dims = 3;

  KOKKOS_FUNCTION void operator()(std::int64_t sample) const {
    const std::int64_t run = elements / samples, longer_runs = elements % samples;
    // The place within a run wanders, or all samples might fall in one column.
    std::int64_t element =
        sample * run + (sample < longer_runs ? sample : longer_runs) + sample * 2654435761 % run;
    std::int64_t offset = 0;
    for (int dim = dims - 1; dim >= 0; element /= extents[dim--]) {
      offset += element % extents[dim] * strides[dim];
    }
    values[sample] = data[offset];
  }

  const T* data;
  double* values;
  std::int64_t samples;
  std::int64_t elements;
  int dims;
  std::int64_t extents[most_dims];
  std::int64_t strides[most_dims];
};

namespace {

constexpr std::int64_t most_samples = 1024;
constexpr std::int64_t samples_of_all = most_samples * parameter_kinds.size();

/// Returns how many it takes. The backward pass reads no bias.
std::int64_t sample(const Execution& exec, const ExpertParameters& parameters,
                    const ParameterKind& kind, double* values) {
  const AnyShardedView& view = parameters.*kind.member;
  if (kind.is_bias() || !view.is_allocated()) return 0;
  const Piece& piece = tensor_of(view).piece;
  const std::int64_t samples = std::min(piece.elements(), most_samples);
  with_type_of<kinds::floats>(piece.type, [&]<class T>(TypeTag<T>) {
    launcher_for(exec, view.space())
        .for_each("ostraka::sample", samples, cache_line_bytes(),
                  SampleElements<T>{static_cast<const T*>(view.data()),
                                    values,
                                    samples,
                                    piece.elements(),
                                    piece.dims,
                                    {piece.extents[0], piece.extents[1], piece.extents[2]},
                                    {piece.strides[0], piece.strides[1], piece.strides[2]}});
  });
  return samples;
}

}  // namespace

void ParameterSample::take(const Execution& exec, const ExpertParameters& parameters) {
  auto* values = before_.reserve<double>(samples_of_all);
  for (const ParameterKind& kind : parameter_kinds)
    values += sample(exec, parameters, kind, values);
}

const char* ParameterSample::find_changed(const Execution& exec,
                                          const ExpertParameters& parameters) {
  const auto* before = before_.reserve<double>(samples_of_all);
  auto* after = after_.reserve<double>(samples_of_all);
  std::array<std::int64_t, parameter_kinds.size()> counts{};
  for (std::size_t i = 0, taken = 0; i < counts.size(); taken += counts[i++]) {
    counts[i] = sample(exec, parameters, parameter_kinds[i], after + taken);
  }
  if (exec.device != nullptr) fence(*exec.device);
  for (std::size_t i = 0, taken = 0; i < counts.size(); taken += counts[i++]) {
    if (std::memcmp(before + taken, after + taken, counts[i] * sizeof(double)) != 0) {
      return parameter_kinds[i].name;
    }
  }
  return nullptr;
}

}  // namespace ostraka::detail::moe

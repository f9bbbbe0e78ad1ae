#include <cmath>

#include "kernels/map/formulas/numbers.hpp"
#include "kernels/nest/steps.hpp"
#include "kernels/reduce/lines.hpp"

namespace ostraka::detail {

template <class T>
using TotalOf = std::conditional_t<is_complex<T>, WideComplex,
                                   std::conditional_t<std::is_integral_v<T>, std::int64_t, double>>;

/// A task is one part of `Width` lines that are neighbours, which advance together so that they
/// share cache lines.
template <class T, int Width>
struct SumParts {
  using Total = TotalOf<T>;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t groups = (count + Width - 1) / Width, part = task / groups;
    const std::int64_t first_line = task % groups * Width;
    // With a loop of unknown length here, Intel's OpenCL for CPUs (2025.3) drops `starts`.
    const int width = Width > 1 && count - first_line < Width ? int(count - first_line) : Width;
    const T* source[Width] = {};
    T* target[Width] = {};
    Total sums[Width] = {};
    for (int k = 0; k < width; ++k) {
      Offsets at = origin;
      across.locate(at, first_line + k, 0, across.size);
      source[k] = from + at[1];
      target[k] = to + at[0];
      if (starts != nullptr) sums[k] = starts[first_line + k];
      if (writes && parts != nullptr) sums[k] = plus(sums[k], parts[part * count + first_line + k]);
    }
    const std::int64_t end = (part + 1) * part_length < length ? (part + 1) * part_length : length;
    for (std::int64_t i = part * part_length; i < end; ++i) {
      for (int k = 0; k < width; ++k) {
        sums[k] = plus(sums[k], convert<Total>(source[k][i * strides[1]]));
        if (writes) target[k][i * strides[0]] = convert<T>(sums[k]);
      }
    }
    for (int k = 0; k < width && !writes; ++k) parts[part * count + first_line + k] = sums[k];
  }

  const T* from;
  T* to;
  DeviceWalk across;
  Offsets origin, strides;
  std::int64_t count, length, part_length;
  Total* parts;
  const Total* starts;
  bool writes;
};

/// Each part's sum becomes that of the parts before it.
template <class Total>
struct SumEarlierParts {
  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    Total sum{};
    for (std::int64_t part = 0; part < parts; ++part) {
      const Total own = sums[part * count + line];
      sums[part * count + line] = sum;
      sum = plus(sum, own);
    }
    if (totals != nullptr) totals[line] = sum;
  }

  Total* sums;
  std::int64_t count, parts;
  Total* totals;
};

namespace {

constexpr unsigned summed_kinds = kinds::numbers | kinds::short_floats;

std::int64_t parts_of_sum(const Lines& lines, bool on_device) {
  return lines.count_parts(on_device, std::int64_t(std::sqrt(double(lines.along.extent))) + 32);
}

template <class T>
void sum_parts(const Launcher& launcher, const Lines& lines, bool backward, TotalOf<T>* sums,
               const std::byte* starts, bool writes) {
  const std::int64_t length = lines.along.extent, parts = parts_of_sum(lines, launcher.on_device());
  Offsets origin, strides;
  origin.add(lines.along.stride, backward ? length - 1 : 0);
  strides.add(lines.along.stride, backward ? -1 : 1);
  const auto run = [&]<int Width>(std::integral_constant<int, Width> /*width*/) {
    launcher.for_each(
        "ostraka::cumsum", parts * ceil_div(lines.count, Width), 2 * Width * length * sizeof(T),
        SumParts<T, Width>{reinterpret_cast<const T*>(lines.from.data),
                           reinterpret_cast<T*>(lines.to.data), lines.across, origin, strides,
                           lines.count, length, ceil_div(length, parts), sums,
                           reinterpret_cast<const TotalOf<T>*>(starts), writes});
  };
  // Lines that are short, or contiguous on one side alone, go a few at a time: more would evict
  // each other from the cache.
  const int contiguous = int(lines.along.distance(0) <= 1) + int(lines.along.distance(1) <= 1);
  if (launcher.on_device() || (contiguous == 2 && length >= 8))
    return run(std::integral_constant<int, 1>());
  contiguous > 0 ? run(std::integral_constant<int, 8>()) : run(std::integral_constant<int, 64>());
}

}  // namespace

Lines::Lines(const PassArray& operand, const PassArray& output, int dim)
    : from(operand.tensor), to(output.tensor) {
  Nest nest;
  for (int own = int(operand.extents.size()) - 1; own >= 0; --own) {
    const Loop loop{operand.extents[own], {{output.strides[own], operand.strides[own]}}};
    (own == dim ? along : nest.add({})) = loop;
  }
  nest.merge([](const Loop& inner, const Loop& outer) { return &outer == &inner + 1; });
  across = walk_of(nest);
  count = std::int64_t(nest.steps());
}

std::int64_t Lines::count_parts(bool on_device, std::int64_t least_length) const {
  if (!on_device || count == 0) return 1;
  return std::max<std::int64_t>(std::min(device_threads / count, along.extent / least_length), 1);
}

ElementType RunningSum::total_type(ElementType type) {
  return holds_complex(type) ? type_of<WideComplex>
         : is_inexact(type)  ? type_of<double>
                             : type_of<std::int64_t>;
}

void RunningSum::reserve(const Lines& lines, bool on_device) {
  const std::int64_t parts = parts_of_sum(lines, on_device);
  if (parts > 1) parts_.reserve(parts * lines.count * total_type(lines.from.type).bytes);
}

void RunningSum::add_up(const Launcher& launcher, const Lines& lines, bool backward,
                        std::byte* totals) {
  const std::int64_t parts = parts_of_sum(lines, launcher.on_device());
  if (lines.count == 0 || (parts == 1 && totals == nullptr)) return;
  reserve(lines, launcher.on_device());
  with_type_of<summed_kinds>(lines.from.type, [&]<class T>(TypeTag<T>) {
    auto* const typed = reinterpret_cast<TotalOf<T>*>(totals);
    auto* const sums = parts == 1 ? typed : parts_.reserve<TotalOf<T>>(0);
    sum_parts<T>(launcher, lines, backward, sums, nullptr, false);
    if (parts == 1) return;
    launcher.for_each("ostraka::cumsum", lines.count, 0,
                      SumEarlierParts<TotalOf<T>>{sums, lines.count, parts, typed});
  });
}

void RunningSum::write(const Launcher& launcher, const Lines& lines, bool backward,
                       const std::byte* starts) {
  if (lines.count == 0 || lines.along.extent == 0) return;
  const bool has_parts = parts_of_sum(lines, launcher.on_device()) > 1;
  with_type_of<summed_kinds>(lines.from.type, [&]<class T>(TypeTag<T>) {
    sum_parts<T>(launcher, lines, backward, has_parts ? parts_.reserve<TotalOf<T>>(0) : nullptr,
                 starts, true);
  });
}

}  // namespace ostraka::detail

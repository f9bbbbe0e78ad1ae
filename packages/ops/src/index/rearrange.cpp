// `roll`, `pad`, `stack` and `split`, which are slices and concatenations.
#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/indexing.hpp>

#include "locator.hpp"
#include "shape/shape_operation.hpp"

namespace ostraka::detail {
namespace indexing {
namespace {

enum class PadMode { constant, reflect, replicate, circular };

PadMode pad_mode(std::string_view name) {
  constexpr std::array<std::string_view, 4> names{"constant", "reflect", "replicate", "circular"};
  const auto* const found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<PadMode>(found - names.begin());
  throw ShardingError("pad: the mode '" + std::string(name) +
                      "' is none of constant, reflect, replicate and circular");
}

Value constant_border(const Value& x, int dim, std::int64_t width, const Multiplier& value) {
  const ElementType type = x.element_type();
  if (value.imaginary != 0 && !holds_complex(type))
    throw ShardingError("the value is complex, and the tensor is not");
  const ElementType wide = holds_complex(type) ? type_of<WideComplex>
                           : value.is_integer  ? type_of<std::int64_t>
                                               : type_of<double>;
  const Value one = recorder_of(x).ones({}, wide);
  const Value number = holds_complex(type) ? one * std::complex(value.real, value.imaginary)
                       : value.is_integer  ? one * value.integer
                                           : one * value.real;
  Extents shape = x.shape();
  shape[dim] = width;
  return expand(cast(number, type), shape);
}

Value copied_border(const Value& x, int dim, std::int64_t width, bool is_after, PadMode mode) {
  const std::int64_t extent = x.extent(dim), most = mode == PadMode::reflect ? extent - 1 : extent;
  if (mode != PadMode::replicate && extent > 0 && width > most) {
    throw ShardingError("dim " + std::to_string(dim) + " has extent " + std::to_string(extent) +
                        ", so this mode can pad it by " + std::to_string(most) + " at most");
  }
  const Value from_one = cumsum(recorder_of(x).ones({width}, type_of<std::int64_t>), 0);
  const Value index = mode == PadMode::replicate ? from_one * 0 + (is_after ? extent - 1 : 0)
                      : mode == PadMode::reflect ? (is_after ? extent - 1 : width + 1) - from_one
                                                 : from_one + (is_after ? -1 : extent - width - 1);
  return record(gather_operation({dim, false, extent > 0}), {x, index});
}

Value padded(Value x, const Extents& pads, PadMode mode, const Multiplier& value) {
  if (pads.size() % 2 != 0 || std::ssize(pads) > 2 * std::int64_t{x.dims()}) {
    throw ShardingError("give two widths for each of the last dims, starting with the very last");
  }
  bool is_copy = false;
  for (int pair = 0; 2 * pair < static_cast<int>(pads.size()); ++pair) {
    const int dim = x.dims() - 1 - pair;
    const std::int64_t before = pads[2 * pair], after = pads[2 * pair + 1], extent = x.extent(dim);
    const std::int64_t first = std::max<std::int64_t>(-before, 0),
                       last = extent + std::min<std::int64_t>(after, 0);
    if (first > last && extent > 0)
      throw ShardingError("the widths crop more than all of dim " + std::to_string(dim));
    const Value middle = last - first == extent ? x : slice(x, dim, first, last);
    const auto border = [&](std::int64_t width, bool is_after) {
      if (mode == PadMode::constant) return constant_border(x, dim, width, value);
      return copied_border(mode == PadMode::circular ? middle : x, dim, width, is_after, mode);
    };
    std::vector<Value> parts{middle};
    if (before > 0) parts.insert(parts.begin(), border(before, false));
    if (after > 0) parts.push_back(border(after, true));
    is_copy = parts.size() > 1 || (is_copy && last - first == extent);
    x = parts.size() > 1 ? concat(parts, dim) : middle;
  }
  return is_copy ? x : clone(x);
}

}  // namespace
}  // namespace indexing

Composite roll_composite(std::int64_t shift, int dim) {
  const auto steps = [=](const std::vector<Value>& inputs) {
    const Value& x = inputs[0];
    const std::int64_t extent = x.extent(dim),
                       wrapped = extent == 0 ? 0 : (shift % extent + extent) % extent;
    if (wrapped == 0) return clone(x);
    return concat({slice(x, dim, extent - wrapped, extent), slice(x, dim, 0, extent - wrapped)},
                  dim);
  };
  return {.name = shapes::call_name("roll", {shift, dim}), .steps = steps, .keeps_sharding = true};
}

Composite pad_composite(const Shape& pads, std::string_view mode, const Multiplier& value) {
  return {shapes::call_name("pad", pads.values()) + " " + std::string(mode),
          [pads = pads.values(), mode = indexing::pad_mode(mode),
           value](const std::vector<Value>& inputs) {
            return indexing::padded(inputs[0], pads, mode, value);
          }};
}

Composite stack_composite(int dim) {
  return {shapes::call_name("stack", {dim}), [dim](const std::vector<Value>& inputs) {
            std::vector<Value> parts;
            for (const Value& input : inputs) parts.push_back(unsqueeze(input, dim));
            const int at = shapes::checked_dim(dim, inputs[0].dims() + 1);
            return concat(parts, at);
          }};
}

std::vector<std::int64_t> split_bounds(std::int64_t extent, const SplitSizes& sizes,
                                       bool knows_extent) {
  std::vector<std::int64_t> bounds{0};
  if (sizes.each) {
    if (*sizes.each < (extent == 0 ? 0 : 1))
      throw ShardingError("split: the size must be at least 1");
    do {
      bounds.push_back(bounds.back() + std::min(*sizes.each, extent - bounds.back()));
    } while (bounds.back() < extent);
    return bounds;
  }
  for (const std::int64_t size : sizes.listed)
    bounds.push_back(saturating_add(bounds.back(), std::max<std::int64_t>(size, 0)));
  if (std::ranges::all_of(sizes.listed, [](std::int64_t size) { return size >= 0; }) &&
      (bounds.back() == extent || !knows_extent))
    return bounds;
  throw ShardingError("split: the sizes " + to_string(sizes.listed) +
                      " must not be negative, and must add up to the dim's extent, " +
                      std::to_string(extent));
}

}  // namespace ostraka::detail

ostraka::Value ostraka::stack(const std::vector<Value>& parts, int dim) {
  return detail::record(detail::stack_composite(dim), parts);
}

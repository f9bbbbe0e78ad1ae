#include "rules.hpp"

#include <charconv>
#include <ostraka/ops/elementwise.hpp>
#include <ostraka/ops/reductions.hpp>

namespace ostraka::detail::math {

DimRule broadcast_rule(std::span<const Extents> shapes) {
  DimRule rule;
  int dims = 0;
  for (const Extents& shape : shapes) dims = std::max(dims, static_cast<int>(shape.size()));
  for (int label = 0; label < dims; ++label) {
    rule.result.push_back(label);
    rule.extents[label] = 1;
  }
  for (const Extents& shape : shapes) {
    int label = dims - static_cast<int>(shape.size());
    for (const std::int64_t extent : shape) {
      std::int64_t& common = rule.extents[label++];
      if (common == 1) common = extent;
      if (extent == 1 || extent == common) continue;
      std::string all;
      for (const Extents& each : shapes) all += (all.empty() ? "" : " and ") + to_string(each);
      throw ShardingError("the shapes " + all +
                          " do not broadcast; counted from the last, extents must be equal or 1");
    }
  }
  for (const Extents& shape : shapes) {
    int label = dims - static_cast<int>(shape.size());
    std::vector<DimRule::Dim>& input = rule.inputs.emplace_back();
    for (const std::int64_t extent : shape) {
      input.push_back({label, extent != rule.extents[label]});
      ++label;
    }
  }
  return rule;
}

DimSet dim_set(std::span<const std::int64_t> dims, int count) {
  const int range = std::max(count, 1);
  DimSet set = 0;
  for (const std::int64_t given : dims) {
    if (given < -range || given >= range) {
      throw ShardingError("there is no dim " + std::to_string(given) + "; give one from " +
                          std::to_string(-range) + " to " + std::to_string(range - 1));
    }
    const auto dim = static_cast<int>(given < 0 ? given + range : given);
    if (has_dim(set, dim)) throw ShardingError("dim " + std::to_string(dim) + " is given twice");
    set |= 1U << dim;
  }
  return count == 0 ? 0 : set;
}

Value sum_to_shape(Value value, const Extents& shape) {
  const Extents full = value.shape();
  const std::size_t added = full.size() - shape.size();
  std::vector<std::size_t> leading, stretched;
  for (std::size_t dim = 0; dim < full.size(); ++dim) {
    if (dim < added) {
      leading.push_back(dim);
    } else if (full[dim] != shape[dim - added]) {
      stretched.push_back(dim - added);
    }
  }
  if (!leading.empty()) value = ostraka::sum(value, leading);
  return stretched.empty() ? value : ostraka::sum(value, stretched, true);
}

std::string shortest_text(double number) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof(text), number).ptr};
}

Value one_for_zero(const Value& value) { return where(eq(value, 0), 1, value); }

}  // namespace ostraka::detail::math

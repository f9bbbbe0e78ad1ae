#include "reference.hpp"

namespace ostraka::test {
namespace {

std::size_t size_of(const Indices& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

/// Which element of `shape` broadcasts to this one of `whole`.
std::int64_t broadcast_from(const Indices& shape, const Indices& whole, std::int64_t element) {
  std::int64_t at = 0, stride = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const std::int64_t extent = shape[shape.size() - back];
    if (extent != 1) at += element % extent * stride;
    stride *= extent;
    element /= whole[whole.size() - back];
  }
  return at;
}

}  // namespace

Dense reference_map(const std::vector<Dense>& operands,
                    const std::function<Number(const Numbers&)>& function) {
  Dense result;
  for (const Dense& operand : operands) {
    while (result.shape.size() < operand.shape.size()) result.shape.insert(result.shape.begin(), 1);
    auto extent = result.shape.end() - std::ssize(operand.shape);
    for (const std::int64_t own : operand.shape) {
      if (own != 1) *extent = own;
      ++extent;
    }
  }
  Numbers elements(operands.size());
  for (std::size_t i = 0, size = size_of(result.shape); i < size; ++i) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      elements[k] = operands[k].values[broadcast_from(operands[k].shape, result.shape, i)];
    }
    result.values.push_back(function(elements));
  }
  return result;
}

Dense reference_fold(const Dense& tensor, const std::vector<int>& dims, bool keepdim,
                     const std::function<Number(const Numbers&)>& function) {
  Dense result;
  Indices kept = tensor.shape;
  for (int dim = 0; dim < std::ssize(kept); ++dim) {
    const bool reduced = std::ranges::count(dims, dim) > 0;
    if (reduced) kept[dim] = 1;
    if (keepdim || !reduced) result.shape.push_back(kept[dim]);
  }
  std::vector<Numbers> rows(size_of(kept));
  for (std::size_t i = 0; i < tensor.values.size(); ++i) {
    rows[broadcast_from(kept, tensor.shape, i)].push_back(tensor.values[i]);
  }
  for (const Numbers& row : rows) result.values.push_back(function(row));
  return result;
}

Number total_of(const Numbers& row) { return std::accumulate(row.begin(), row.end(), Number()); }

Dense reference_softmax(const Dense& tensor, int dim, bool logarithm) {
  const Dense weights = reference_map({tensor}, [](const Numbers& x) { return std::exp(x[0]); });
  return reference_map(
      {weights, reference_fold(weights, {dim}, true, total_of)},
      [&](const Numbers& x) { return logarithm ? std::log(x[0] / x[1]) : x[0] / x[1]; });
}

std::vector<double> reals_of(const AnyShardedView& view) {
  std::vector<double> reals;
  for (const Number value : collect(view).values) reals.push_back(value.real());
  return reals;
}

AnyShardedView row_of(const std::vector<double>& values, const Mesh& mesh,
                      const std::string& placements, ElementType type) {
  const AnyShardedView row("row", mesh, {values.size()}, placements, type);
  redistribute(spread({{std::ssize(values)}, {values.begin(), values.end()}}, mesh, placements),
               row);
  return row;
}

}  // namespace ostraka::test

#pragma once

// Elementwise operations and reductions on whole tensors, done the slow and obvious way.

#include <functional>

#include "../dense.hpp"

namespace ostraka::test {

using Numbers = std::vector<Number>;

/// Calls the function with one element of each operand, which broadcast.
Dense reference_map(const std::vector<Dense>& operands,
                    const std::function<Number(const Numbers&)>& function);

/// Calls the function with the elements of each row, in row-major order. The dims are not negative.
Dense reference_fold(const Dense& tensor, const std::vector<int>& dims, bool keepdim,
                     const std::function<Number(const Numbers&)>& function);

Number total_of(const Numbers& row);
Dense reference_softmax(const Dense& tensor, int dim, bool logarithm);

/// As `collect`, without the imaginary parts.
std::vector<double> reals_of(const AnyShardedView& view);
/// A tensor of one dim.
AnyShardedView row_of(const std::vector<double>& values, const Mesh& mesh,
                      const std::string& placements, ElementType type = element_type_of<double>);

}  // namespace ostraka::test

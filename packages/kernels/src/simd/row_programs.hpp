#pragma once

#include <cstddef>

#include "kernels/reduce/row_programs.hpp"

namespace ostraka::detail::simd {

struct RowState {
  row_programs::Facts<double> facts;
  double total = 0;  ///< Of the fold under way, over the boxes so far.
};

/// Contiguous parts of some rows. Strides count bytes.
struct RowBox {
  std::int64_t lanes, rows;
  RowState* states;
  bool starts_rows, ends_rows;
  const std::byte* operands[row_programs::most_operands] = {};
  std::int64_t operand_strides[row_programs::most_operands] = {};
  std::byte* result = nullptr;
  std::int64_t result_stride = 0;
};

struct RowProgramKernels {
  int folds = 0;
  /// Each fold and then, unless there is a summary, the one that writes.
  void (*steps[row_programs::most_folds + 1])(const RowBox& box) = {};
  double (*summary)(const RowState& state) = nullptr;
};

RowProgramKernels find_row_program(row_programs::Name name, ElementType type);

}  // namespace ostraka::detail::simd

#pragma once

#include <cstddef>

#include "dispatch.hpp"
#include "kernels/reduce/row_programs.hpp"

namespace ostraka::detail::simd {

/// The facts of some rows, side by side and in the program's type.
struct RowFacts {
  static constexpr std::int64_t most_rows = 1024;

  double length, eps;
  std::int64_t rows;
  alignas(64) std::byte found[row_programs::most_folds][most_rows * sizeof(double)];
};

/// Runs of contiguous lanes: parts of those rows, or else one element of each. Strides count bytes.
struct RowBox {
  std::int64_t lanes, runs;
  std::byte* result;
  std::int64_t result_stride;
  const std::byte* operands[row_programs::most_operands] = {};
  std::int64_t operand_strides[row_programs::most_operands] = {};
};

using RowStep = void(const RowBox& box, const RowFacts& facts);

struct RowProgramKernels {
  struct Fold {
    ReduceOp op;
    RowStep* terms;  ///< Null if they are the first operand.
    void (*find_facts)(RowFacts& facts, const std::byte* totals);
  };
  int folds = 0;
  Fold fold[row_programs::most_folds] = {};
  bool scales_terms = false;  ///< If so, `values` takes them from its result.
  RowStep* values = nullptr;
  void (*summarize)(const RowFacts& facts, double* to, std::int64_t stride) = nullptr;
};

extern Dispatched<RowProgramKernels(row_programs::Name name, ElementType type, bool along_rows)>
    find_row_program;

}  // namespace ostraka::detail::simd

#pragma once

#include "plan/splits.hpp"
#include "program_writer.hpp"

namespace ostraka::detail {

/// What one step reads and writes within one slice.
struct StepOperands {
  std::array<HeldTensor, 2> inputs;
  std::array<bool, 2> conjugated{};
  HeldTensor result;
  Factor alpha = Factor::one;
  Factor beta = Factor::zero;
};

/// Appends a step's instructions for one slice. The next panels are on their way while one is
/// multiplied. Returns the kernel that does the most arithmetic.
Contraction write_step(ProgramWriter& writer, const EinsumStep& step, const StepOperands& operands,
                       const LabelRanges& slice);

}  // namespace ostraka::detail

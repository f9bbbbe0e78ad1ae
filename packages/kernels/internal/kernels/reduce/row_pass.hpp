#pragma once

#include "kernels/map/pass.hpp"
#include "kernels/reduce/row_programs.hpp"

namespace ostraka::detail {

struct RowPass {
  row_programs::Name program;
  DimSet dims;  ///< A row is the elements that differ in these alone.
  double eps = 0;
  unsigned skipped_folds = 0;  ///< A bit for each.
  Blend blend{};
  /// The caller could run a pass for each fold instead. That is faster on rows that are too long
  /// for the host's buffers, or for the threads of a device.
  bool may_decline = false;
};

/// Reads each row from memory once, and again from the cache. The result may be an operand. One of
/// a number a row has an extent of 1 along `dims`, or lacks them. False if it declines.
bool run_row_pass(const Launcher& launcher, const RowPass& rows,
                  std::span<const PassArray> operands, const PassArray& result);

}  // namespace ostraka::detail

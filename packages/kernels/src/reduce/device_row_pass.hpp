#pragma once

#include "kernels/reduce/row_pass.hpp"

namespace ostraka::detail {

/// The pass's loops along a row have the role k.
bool run_device_row_pass(const Launcher& launcher, const RowPass& rows, Pass& pass);

}  // namespace ostraka::detail

/// @file
/// Local. Throws `IoError`.
#pragma once

#include <cstdint>
#include <ostraka/kernels/element_type.hpp>
#include <string>
#include <vector>

namespace ostraka {

/// What a file says about one of its tensors.
struct TensorInfo {
  std::string name;                 ///< What `load` finds it by.
  std::vector<std::int64_t> shape;  ///< Of the whole tensor.
  ElementType element_type;         ///< As stored.
};

/// The tensors of anything that `load` reads, in the order of their data. The one tensor of a
/// `.npy` file is named "tensor". Local; reads only headers. Throws `IoError`.
std::vector<TensorInfo> list_tensors(const std::string& path);

}  // namespace ostraka

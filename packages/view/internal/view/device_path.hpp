#pragma once

#include <ostraka/comm/mesh.hpp>
#include <ostraka/kernels/detail/memory.hpp>

namespace ostraka::detail {

/// Whether kernels on memory of this space run as a device's.
inline bool takes_device_path(const Mesh& mesh, Space space) {
  return has_device ? space == Space::device
                    : mesh.settings().force_device_path != DevicePath::none;
}

}  // namespace ostraka::detail

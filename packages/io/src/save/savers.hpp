#pragma once

#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/io/save.hpp>

namespace ostraka::detail {

/// The members of all the tensors' meshes, ascending. There is at least one tensor. Local.
Group group_of(const std::string& path, const std::vector<NamedTensor>& tensors);

}  // namespace ostraka::detail

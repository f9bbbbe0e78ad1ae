#pragma once

#include <ostraka/io/detail/tensor_writer.hpp>
#include <string>
#include <vector>

namespace ostraka::detail {

/// Throws `ShardingError` if tensors of these names, saved to `path`, would drop a name that it
/// holds now, or if that cannot be told. Local.
void require_nothing_dropped(const std::string& path, Format format,
                             const std::vector<std::string>& names);

}  // namespace ostraka::detail

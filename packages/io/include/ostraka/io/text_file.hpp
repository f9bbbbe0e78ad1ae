/// @file
/// Small files beside the tensors, such as a model's configuration. Both calls are local, need no
/// MPI, and throw `IoError`.
#pragma once

#include <cstdint>
#include <string>

namespace ostraka {

/// A regular file's bytes, or the first `most_bytes` of them.
std::string load_text(const std::string& path, std::int64_t most_bytes = INT64_MAX);

/// The file appears whole or not at all. Without `replace`, it is a `ShardingError` if it would
/// take the place of tensors.
void save_text(const std::string& path, const std::string& text, bool replace = false);

}  // namespace ostraka

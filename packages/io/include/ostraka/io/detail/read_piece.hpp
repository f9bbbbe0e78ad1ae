#pragma once

#include <ostraka/io/detail/tensor_file.hpp>
#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail {

/// Fills this rank's piece of `view`, which has the tensor's shape and element type, and lies in
/// host memory without gaps, in any order. Under a `P` the terms reduce to the file's value. Local.
void read_piece(const InputFile& file, const StoredTensor& tensor, const AnyShardedView& view);

}  // namespace ostraka::detail

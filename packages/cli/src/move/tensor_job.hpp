#pragma once

#include <ostraka/io/detail/tensor_file.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <vector>

#include "options.hpp"

namespace ostraka::cli {

/// One tensor to move.
struct TensorJob {
  detail::StoredTensor tensor;
  const detail::InputFile* file = nullptr;  ///< Null for the numbered tensor.
  Sharding from;
  Sharding to;
};

/// The file's tensors, or without one the numbered tensor. Throws if any of them cannot be moved.
std::vector<TensorJob> list_jobs(const Options& options, const detail::TensorFile* file,
                                 const MeshShape& mesh);

}  // namespace ostraka::cli

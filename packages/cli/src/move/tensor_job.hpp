#pragma once

#include <ostraka/io/tensor_reader.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <vector>

#include "options.hpp"

namespace ostraka::cli {

/// One tensor to move.
struct TensorJob {
  TensorEntry tensor;
  const TensorReader* file = nullptr;  ///< Null for the numbered tensor.
  Sharding from;
  Sharding to;
};

/// Only for one of many tensors are the placements fitted to its dims.
Sharding sharding_of(const TensorInfo& tensor, const PlacementSpec& notation, const MeshShape& mesh,
                     bool one_of_many);

/// Throws, with the reason, if all that the file holds is left out.
void require_tensors(const TensorReader& file);

/// The file's tensors, or without one the numbered tensor. Throws if any of them cannot be moved.
std::vector<TensorJob> list_jobs(const Options& options, const TensorReader* file,
                                 const MeshShape& mesh);

}  // namespace ostraka::cli

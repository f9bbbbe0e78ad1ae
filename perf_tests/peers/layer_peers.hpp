// What a layer of experts is measured against.
#pragma once

#include <cstdint>
#include <ostraka/comm/mesh.hpp>
#include <span>
#include <vector>

#include "harness/race.hpp"

namespace bench {

struct LayerSize {
  int tokens, width, hidden, experts;  ///< The tokens are those of one rank.
};

/// "gemms-alone": the six products of each of this rank's experts, which have so many rows, in the
/// BLAS that Ostraka links, if it links one.
void add_expert_gemms(Race& race, const ostraka::Mesh& mesh, LayerSize size,
                      std::span<const std::int64_t> rows);

struct LayerRun {
  Timing timing;
  double squares = 0;  ///< Of this rank's results.
};

/// DeepSpeed's layer under even and under skewed routing, with a C library that keeps freed memory.
/// Collective. Empty unless a peer Python is named, and has DeepSpeed.
std::vector<LayerRun> time_deepspeed_layer(const ostraka::Mesh& mesh, LayerSize size);

}  // namespace bench

// Jobs that run on any number of ranks, in the default memory space. Collective over all ranks.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/race.hpp"

namespace bench {

struct Measured {
  std::string name;
  std::int64_t elements;  ///< What was asked for, rounded to a square or a cube.
  Timing ours, peer;
};

/// "slab", "pencil", "allreduce" and "gemm". Throws if a result is wrong.
std::vector<Measured> measure_workloads(double elements);

}  // namespace bench

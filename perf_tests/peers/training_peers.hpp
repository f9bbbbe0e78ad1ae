// What a training step of two layers is measured against.
#pragma once

#include <ostraka/comm/mesh.hpp>

#include "harness/race.hpp"

namespace bench {

struct NetworkSize {
  int batch = 0, width = 0, hidden = 0;
};

/// "gemm-floor": the step's five products on each rank's samples, in the BLAS that Ostraka links.
void add_training_gemms(Race& race, const ostraka::Mesh& mesh, NetworkSize size);

/// PyTorch's DDP over gloo, with a process on each rank's core. No name without a peer Python.
Timing time_ddp(NetworkSize size);

}  // namespace bench

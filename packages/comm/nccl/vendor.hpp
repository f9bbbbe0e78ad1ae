// NCCL with CUDA's runtime, or RCCL with HIP's. They differ only in these names.
#pragma once

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <rccl/rccl.h>
#define OSTRAKA_RUNTIME(name) hip##name
#define OSTRAKA_COLLECTIVES "RCCL"
#else
#include <cuda_runtime_api.h>
#include <nccl.h>
#define OSTRAKA_RUNTIME(name) cuda##name
#define OSTRAKA_COLLECTIVES "NCCL"
#endif

namespace ostraka::detail {

using RuntimeError = OSTRAKA_RUNTIME(Error_t);
using RuntimeEvent = OSTRAKA_RUNTIME(Event_t);
using RuntimeStream = OSTRAKA_RUNTIME(Stream_t);

}  // namespace ostraka::detail

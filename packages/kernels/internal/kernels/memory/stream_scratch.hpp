// Device memory for the kernels of one call. Calls on one instance follow each other, so they share
// it without a fence.
#pragma once

#include "kernels/memory/scratch_buffer.hpp"

namespace ostraka::detail {

inline constexpr int stream_slots = 8;

/// A number below `stream_slots` that no other instance with work under way has. Taking it from
/// the one that was used least recently fences everything.
int slot_of(const Kokkos::DefaultExecutionSpace& exec);

ScratchBuffer& stream_scratch(const Kokkos::DefaultExecutionSpace& exec);

/// For the instances so far, or else for the first.
void reserve_stream_scratch(std::int64_t bytes);

}  // namespace ostraka::detail

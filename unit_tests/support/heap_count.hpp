// What `counted_heap.hpp` counts.
#pragma once

#include <cstddef>
#include <utility>

namespace ostraka::test {

/// As `Settings::probe_seconds` of a test that counts: a rank that a busy machine holds up for a
/// second would send probes, and those allocate.
inline constexpr double never = 1e9;

/// Stays zero under nvcc, which would compile the operators for the device too.
inline int heap_allocations = 0;
inline std::size_t heap_bytes = 0;  ///< That they asked for.
/// The allocation that brings that count to this one fails.
inline int failing_heap_allocation = -1;

/// Allocations in its scope neither count nor fail, as those of a library in C would not.
class UncountedHeap {
 public:
  UncountedHeap() = default;
  UncountedHeap(const UncountedHeap&) = delete;
  UncountedHeap& operator=(const UncountedHeap&) = delete;
  ~UncountedHeap() {
    heap_allocations = count_;
    failing_heap_allocation = failing_;
  }

 private:
  int count_ = heap_allocations;
  int failing_ = std::exchange(failing_heap_allocation, -1);
};

}  // namespace ostraka::test

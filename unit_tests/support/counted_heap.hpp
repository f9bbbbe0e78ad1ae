#pragma once

// Replaces operator new, so one file of an executable at most may include this.

#include <algorithm>
#include <cstdlib>
#include <new>

#include "heap_count.hpp"

#ifndef __CUDACC__
// NOLINTBEGIN(misc-definitions-in-headers): a replacement may not be inline.
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  // Kokkos 4 makes this string in a View's destructor, where any failure ends the program.
  const bool may_fail = bytes != sizeof "HostSpace::impl_deallocate before free";
  if (++ostraka::test::heap_allocations == ostraka::test::failing_heap_allocation && may_fail) {
    return nullptr;
  }
  ostraka::test::heap_bytes += bytes;
  return std::malloc(std::max<std::size_t>(bytes, 1));
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
// NOLINTEND(misc-definitions-in-headers)
#endif

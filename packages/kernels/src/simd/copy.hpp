#pragma once

#include <ostraka/kernels/element_kind.hpp>

#include "kernels/copy/plane.hpp"

namespace ostraka::detail::simd {

/// Rows are copied in bursts of this size, which is what a streaming store must fill.
inline constexpr std::int64_t burst_bytes = 64;
/// Longer items are copied as rows.
inline constexpr std::int64_t longest_transposed_item = 128;

/// How far it is from `address` to the start of a burst.
inline std::int64_t bytes_to_burst(const void* address) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % burst_bytes);
}

/// Into the second-level cache, which has room for more loads in flight than the first.
[[gnu::always_inline]] inline void prefetch(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

/// How far ahead of a run of loads to fetch.
inline constexpr std::int64_t prefetch_distance = 3072;

[[gnu::always_inline]] inline void prefetch_ahead(const void* address) {
  prefetch(static_cast<const std::byte*>(address) + prefetch_distance);
}

/// The planes differ only in their sources. Rows are a burst long or more.
using SumKernel = void(const Plane& first, const Plane& second);

/// Row i of the result is row `order[i]` of the source. Strides count bytes.
struct Gather {
  std::byte* to;
  const std::byte* from;
  const std::int32_t* order;
  std::int64_t rows, bytes, to_stride, from_stride;
  bool streaming;
};

/// Where there is a pair, the second writes past the cache.
struct CopyKernels {
  PlaneKernel* copy[2];
  /// For planes whose source is faster along `outer`.
  PlaneKernel* transpose[2];
  /// Fills a dense result from elements that lie close together. False for any other plane.
  bool (*try_permute)(const Plane& plane);
  void (*gather)(const Gather& gather);
  /// For a type that has arithmetic, aligned as its parts are.
  SumKernel* (*find_sum)(ElementType type, bool streaming);
};

const CopyKernels& copy_kernels();

}  // namespace ostraka::detail::simd

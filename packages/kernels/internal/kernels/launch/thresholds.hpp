// The sizes at which kernels change how they run. None depends on a timing.
#pragma once

#include <cstdint>

namespace ostraka::detail {

/// What a thread must read and write before waking it pays.
inline constexpr std::int64_t least_bytes_for_thread = 128 << 10;
/// The same in multiplications, for a matrix product.
inline constexpr std::int64_t least_products_for_thread = 1 << 20;
/// A result of this size would only push the operands out of the cache, so it is streamed past it.
inline constexpr std::int64_t least_streamed_bytes = 8 << 20;

/// Numbers of this size are read where they lie, at any stride. Narrower ones are gathered first,
/// several at a time.
inline constexpr std::int64_t least_strided_bytes = 8;

/// The partial totals of a long fold, which let many threads work on few results.
inline constexpr std::int64_t host_fold_scratch_bytes = 1 << 20;
inline constexpr std::int64_t device_fold_scratch_bytes = 4 << 20;

/// Enough to fill the largest device twice.
inline constexpr int device_threads = 1 << 19;
inline constexpr int device_team_size = 256;
inline constexpr int device_warp_size = 32;

}  // namespace ostraka::detail

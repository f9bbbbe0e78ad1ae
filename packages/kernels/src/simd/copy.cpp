#include "copy.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/types/arithmetic.hpp"
#include "row_reader.hpp"
#include "transpose_blocks.hpp"

#define HWY_TARGET_INCLUDE "simd/copy.cpp"
// clang-format off
#include "vectors-inl.hpp"
#include "short_items-inl.hpp"
#include "burst_writer-inl.hpp"
#include "copy_rows-inl.hpp"
#include "gather-inl.hpp"
#include "transpose-inl.hpp"
#include "permute-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

template <class T>
struct SummedRows {
  template <bool Streaming>
  HWY_INLINE void write(std::byte* to, std::int64_t offset) const {
    const hn::CappedTag<T, burst_bytes / sizeof(T)> d;
    for (std::int64_t at = 0; at < burst_bytes; at += hn::Lanes(d) * sizeof(T)) {
      const auto sum = hn::Add(hn::LoadU(d, reinterpret_cast<const T*>(first.at(offset + at))),
                               hn::LoadU(d, reinterpret_cast<const T*>(second.at(offset + at))));
      T* const place = reinterpret_cast<T*>(to + at);
      Streaming ? hn::Stream(sum, d, place) : hn::StoreU(sum, d, place);
    }
  }
  HWY_INLINE void prefetch(std::int64_t offset) const {
    first.prefetch(offset);
    second.prefetch(offset);
  }
  HWY_INLINE void next() {
    first.next();
    second.next();
  }

  RowReader first;
  RowReader second;
};

template <class T, bool Streaming>
void sum_planes(const Plane& first, const Plane& second) {
  const SummedRows<T> rows{RowReader(first), RowReader(second)};
  Streaming ? stream_rows(first, rows) : store_rows(first, rows);
}

SumKernel* find_sum(ElementType type, bool streaming) {
  SumKernel* found = nullptr;
  with_type_of<kinds::numbers>(type, [&]<class T>(TypeTag<T>) {
    found = streaming ? sum_planes<RealOf<T>, has_streaming_stores> : sum_planes<RealOf<T>, false>;
  });
  return found;
}

CopyKernels list_copy_kernels() {
  return {{copy_plane, has_streaming_stores ? stream_plane : copy_plane},
          {transpose_plane<false>, transpose_plane<has_streaming_stores>},
          try_permute,
          gather_rows,
          find_sum};
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ostraka::detail::simd {

const CopyKernels& copy_kernels() {
  static const CopyKernels kernels = OSTRAKA_DISPATCH(list_copy_kernels)();
  return kernels;
}

}  // namespace ostraka::detail::simd
#endif

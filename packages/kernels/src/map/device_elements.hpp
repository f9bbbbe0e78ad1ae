// How a device thread reads and writes the elements of a pass, and how threads share a total.
#pragma once

#include <ostraka/kernels/detail/launch_kernel.hpp>

#include "kernels/launch/teams.hpp"
#include "typed_blend.hpp"

// On the host these kernels only serve tests, and inlining would double the time to compile them.
#if defined(__CUDACC__) || defined(__HIPCC__) || defined(KOKKOS_ENABLE_SYCL)
#define OSTRAKA_SHARED KOKKOS_INLINE_FUNCTION
#else
#define OSTRAKA_SHARED __attribute__((noinline)) inline
#endif

// An array stays in registers only if the loops over it are unrolled.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define OSTRAKA_UNROLL _Pragma("unroll")
#else
#define OSTRAKA_UNROLL
#endif

namespace ostraka::detail {

template <class T>
OSTRAKA_SHARED T load_element(const PassTensor& tensor, std::int64_t offset) {
  if (tensor.holds == PassTensor::Holds::constant) return tensor.constant.as<T>();
  if constexpr (std::is_same_v<T, std::int64_t>) {
    if (tensor.holds == PassTensor::Holds::position) return tensor.constant.as<T>() + offset;
  } else if constexpr (std::is_same_v<T, float>) {
    if (tensor.type.kind == ElementKind::float16)
      return reinterpret_cast<const float16*>(tensor.data)[offset];
    if (tensor.type.kind == ElementKind::bfloat16)
      return reinterpret_cast<const bfloat16*>(tensor.data)[offset];
  } else if constexpr (is_complex<T>) {
    if (tensor.type.bytes < std::int64_t{sizeof(T)})
      return {reinterpret_cast<const RealOf<T>*>(tensor.data)[offset], 0};
  }
  T value = reinterpret_cast<const T*>(tensor.data)[offset];
  if constexpr (is_complex<T>) value.imag = tensor.conjugate ? -value.imag : value.imag;
  return value;
}

template <class T>
OSTRAKA_SHARED void store_element(const PassTensor& result, const Blend& untyped,
                                  std::int64_t offset, T value) {
  if (!untyped.is_plain()) {
    const TypedBlend<T> blend(untyped);
    if (untyped.divisor != 1) value = blend.divided(value);
    value = untyped.reads_result ? blend.added(value, load_element<T>(result, offset))
                                 : blend.scaled(value);
  }
  if constexpr (std::is_same_v<T, float>) {
    if (result.type.kind == ElementKind::float16) {
      return void(reinterpret_cast<float16*>(result.data)[offset] = value);
    }
    if (result.type.kind == ElementKind::bfloat16) {
      return void(reinterpret_cast<bfloat16*>(result.data)[offset] = value);
    }
  }
  reinterpret_cast<T*>(result.data)[offset] = value;
}

OSTRAKA_SHARED Offsets offsets_of(const DeviceWalk& walk, Offsets origin, std::int64_t step,
                                  int first, int last) {
  walk.locate(origin, step, first, last);
  return origin;
}

/// One thread's steps among some of a pass's loops.
struct ThreadSteps {
  Offsets origin;
  int first_loop, last_loop;
  std::int64_t first, stride, end;
};

/// Calls `use(offset in the result, Element::load(pass, offsets))` for each step in order. It
/// starts `Element::in_flight` loads before it waits for one, which it takes to fill a device's
/// memory pipes.
template <class Element, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_loaded(const DevicePass& pass, const ThreadSteps& steps,
                                                 const Use& use) {
  constexpr int in_flight = Element::in_flight;
  for (std::int64_t step = steps.first; step < steps.end; step += in_flight * steps.stride) {
    typename Element::Loaded loaded[in_flight];
    std::int64_t places[in_flight];
    OSTRAKA_UNROLL
    for (int k = 0; k < in_flight; ++k) {
      const std::int64_t own = step + k * steps.stride;
      const Offsets offsets = offsets_of(pass.walk, steps.origin, own < steps.end ? own : step,
                                         steps.first_loop, steps.last_loop);
      places[k] = offsets[result_tensor];
      loaded[k] = Element::load(pass, offsets);
    }
    OSTRAKA_UNROLL
    for (int k = 0; k < in_flight; ++k) {
      if (step + k * steps.stride < steps.end) use(places[k], loaded[k]);
    }
  }
}

/// One thread's total, in two levels, which keep the rounding of a long sum small.
template <class T>
class ThreadTotal {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit ThreadTotal(ReduceOp op) : op_(op) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(T term) {
    constexpr unsigned terms_in_block = 64;
    recent_ = combine_by(op_, recent_, term);
    if (++terms_ % terms_in_block != 0) return;
    earlier_ = total();
    recent_ = identity<T>(op_);
  }
  KOKKOS_FORCEINLINE_FUNCTION T total() const { return combine_by(op_, earlier_, recent_); }

 private:
  ReduceOp op_;
  unsigned terms_ = 0;
  T earlier_ = identity<T>(op_), recent_ = earlier_;
};

/// The neighbouring threads of a team that share the terms of one item. Every thread of the team
/// must reach every call.
template <class T>
class Lanes {
 public:
  KOKKOS_FUNCTION Lanes(const Team& team, int count)
      : team_(team),
        count_(count),
        shared_(count == 1 ? nullptr : team_array<T>(team, team_size)) {}

  KOKKOS_FUNCTION int own() const { return team_.team_rank() % count_; }

  /// Calls `visit(item)` for this thread's items. Those from `items` on only fill the last team.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_item(std::int64_t items, const Visit& visit) const {
    const std::int64_t in_team = team_size / count_;
    for (std::int64_t first = team_.league_rank() * in_team; first < items;
         first += team_.league_size() * in_team) {
      visit(first + team_.team_rank() / count_);
    }
  }

  /// Gives all of them the total of their values, combined in a fixed tree.
  KOKKOS_FUNCTION T total(ReduceOp op, T value) const {
    if (count_ == 1) return value;
    T* const place = shared_ + team_.team_rank();
    *place = value;
    team_.team_barrier();
    for (int half = count_ / 2; half > 0; half /= 2) {
      if (own() < half) *place = combine_by(op, *place, place[half]);
      team_.team_barrier();
    }
    value = place[-own()];
    team_.team_barrier();
    return value;
  }

 private:
  const Team& team_;
  int count_;
  T* shared_;
};

/// The teams of a kernel whose `Lanes` go through the pass's results and parts.
Teams lane_teams(const Kokkos::DefaultExecutionSpace& exec, const DevicePass& pass);

}  // namespace ostraka::detail

/// @file
/// Collective over the mesh. Views that are not cut alike, or a `P` that is not given as
/// `terms(view)`, are a `ShardingError`.
#pragma once

#include <functional>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/view/detail/field_loop.hpp>

namespace ostraka {
namespace detail {

/// A reduction of the user's, with its type erased.
struct OwnReduction {
  std::int64_t bytes;
  /// Fills room for `count` values, which both the host and kernels can reach, and finishes.
  std::function<void(std::byte* partials, std::int64_t count)> compute;
  std::function<void(std::byte* total, const std::byte* later)> join;
};

/// `total` starts as the identity. `items` is the most partial totals that are of use.
void reduce_over_mesh(const AnyShardedView& view, const OwnReduction& reduction, std::int64_t items,
                      std::byte* total);

template <class T, class Join, class Arguments, bool OnHost>
struct Accumulate {
  const Arguments& arguments;
  const Join& join;
  T& total;

  template <class Element, class... Indices>
  requires OnHost OSTRAKA_HOST_INLINE void operator()(Element& /*first*/,
                                                      Indices... indices) const {
    total = join(total, static_cast<T>(arguments.on_host(indices...)));
  }
  template <class Element, class... Indices>
  requires(!OnHost) KOKKOS_FUNCTION void operator()(Element& /*first*/, Indices... indices) const {
    total = join(total, static_cast<T>(arguments.on_device(indices...)));
  }
};

/// Partial total k takes the work items k, k + count, and so on.
template <class T, class Join, class Loops, bool OnHost>
struct PartialTotals {
  using Step = Accumulate<T, Join, decltype(Loops::body), OnHost>;

  Loops loops;
  Join join;
  T identity;
  T* partials;
  std::int64_t count;

  void operator()(std::int64_t k) const requires OnHost {
    T total = identity;
    for (std::int64_t item = k; item < loops.items; item += count)
      loops.visit(item, Step{loops.body, join, total});
    partials[k] = total;
  }
  KOKKOS_FUNCTION void operator()(std::int64_t k) const requires(!OnHost) {
    T total = identity;
    for (std::int64_t item = k; item < loops.items; item += count)
      loops.visit(item, Step{loops.body, join, total});
    partials[k] = total;
  }
};

template <class Exec, class T, class Join, class Body, class First, class... Others>
T reduce_fields(const Exec& exec, const T& identity, const Join& join, const Body& body,
                const First& first, const Others&... others) {
  static_assert(std::is_trivially_copyable_v<T> || element_type_of<T>.kind != ElementKind::opaque,
                "totals travel as bytes, so they must be trivially copyable");
  static_assert(dims_of<ViewOf<First>> > 0, "transform_reduce takes Views of one dim or more");
  constexpr int host_items = 256;  // Whatever the threads, so that they do not change the bits.
  const auto loops = make_loops<ViewOf<First>, runs_on_host<Exec>>(
      first, IndexMap(), host_items,
      field_arguments("transform_reduce", exec, false, body, first, others...));
  using Term = std::decay_t<typename decltype(loops.body)::Call::type>;
  static_assert(!std::is_integral_v<T> || !std::is_floating_point_v<Term>,
                "the identity's type would round each term; write 0.0 for 0");
  const auto compute = [&](std::byte* partials, std::int64_t count) {
    Kokkos::parallel_for("ostraka::transform_reduce", light_weight(Range<Exec>(exec, 0, count)),
                         PartialTotals<T, Join, std::decay_t<decltype(loops)>, runs_on_host<Exec>>{
                             loops, join, identity, reinterpret_cast<T*>(partials), count});
    fence(exec);
  };
  const auto join_bytes = [&](std::byte* total, const std::byte* later) {
    T& own = *reinterpret_cast<T*>(total);
    own = join(own, *reinterpret_cast<const T*>(later));
  };
  T total = identity;
  reduce_over_mesh(first, {sizeof(T), std::cref(compute), std::cref(join_bytes)}, loops.items,
                   reinterpret_cast<std::byte*>(&total));
  return total;
}

}  // namespace detail

/// Takes `([exec,] identity, join, a, b, ..., body)`, and joins `body(a's element, b's, ..., i, j,
/// ...)` over the whole tensors, which are cut alike. `join(x, y)` is associative and commutative,
/// and runs in kernels and on the host. Copies count once. Collective: all ranks of the mesh get
/// the same bits, and others the identity.
template <detail::ExecutionSpace Exec, class T, class Join, class... ViewsAndBody>
T transform_reduce(const Exec& exec, const T& identity, const Join& join,
                   const ViewsAndBody&... arguments) {
  return detail::with_last_first(
      [&](const auto&... all) { return detail::reduce_fields(exec, identity, join, all...); },
      arguments...);
}

template <class T, class Join, class DataType, class... Properties, class... ViewsAndBody>
T transform_reduce(const T& identity, const Join& join,
                   const ShardedView<DataType, Properties...>& first, const ViewsAndBody&... rest) {
  detail::fence_everything();
  const typename ShardedView<DataType, Properties...>::execution_space exec;
  return ostraka::transform_reduce(exec, identity, join, first, rest...);
}

}  // namespace ostraka

/// @file
/// All calls are local, and say what they throw.
#pragma once

#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/view/detail/field_loop.hpp>
#include <ostraka/view/sharded_view.hpp>
#include <ostraka/view/terms.hpp>

namespace ostraka {

/// Calls `body(element, i, j, ...)`, with global indices, for each element of this rank's piece.
/// Throws `ShardingError` for a `P`, unless it is given as `terms(view)`.
template <detail::ExecutionSpace Exec, class DataType, class... Properties, class Body>
void for_each(const Exec& exec, const ShardedView<DataType, Properties...>& view,
              const Body& body) {
  using View = Kokkos::View<DataType, Properties...>;
  constexpr bool fits =
      detail::takes_indices<Body, detail::dims_of<View>, typename View::value_type&>;
  static_assert(fits, "for_each: the function must take an element, then one index for each dim");
  detail::require_value_or_terms("for_each", view);
  if constexpr (fits) detail::loop_over<View>("ostraka::for_each", exec, view, body);
}

template <class DataType, class... Properties, class Body>
void for_each(const ShardedView<DataType, Properties...>& view, const Body& body) {
  detail::fence_everything();
  const typename ShardedView<DataType, Properties...>::execution_space exec;
  for_each(exec, view, body);
  detail::fence(exec);
}

/// Takes `([exec,] a, b, ..., body)`, and calls `body(a's element, b's, ..., i, j, ...)`. Throws
/// `ShardingError` unless the Views have one mesh and sharding; types and layouts may differ.
template <detail::ExecutionSpace Exec, class DataType, class... Properties, class Second,
          class Third, class... Rest>
void for_each(const Exec& exec, const ShardedView<DataType, Properties...>& first,
              const Second& second, const Third& third, const Rest&... rest) {
  const auto arguments = detail::with_last_first(
      [&](const auto&... all) { return detail::field_arguments("for_each", exec, true, all...); },
      first, second, third, rest...);
  detail::launch_loops<Kokkos::View<DataType, Properties...>>(
      "ostraka::for_each", exec, first, IndexMap(),
      detail::CallWithFields<std::decay_t<decltype(arguments)>, detail::runs_on_host<Exec>>{
          arguments});
}

template <class DataType, class... Properties, class Second, class Third, class... Rest>
void for_each(const ShardedView<DataType, Properties...>& first, const Second& second,
              const Third& third, const Rest&... rest) {
  detail::fence_everything();
  const typename ShardedView<DataType, Properties...>::execution_space exec;
  ostraka::for_each(exec, first, second, third, rest...);
  detail::fence(exec);
}

/// Sets each element of this rank's piece to `value(i, j, ...)`, with global indices, or to `value`
/// itself if that is no function. Throws `ShardingError` for a `P`, unless it is given as
/// `terms(view)` or `value` is its reduction's identity.
template <detail::ExecutionSpace Exec, class DataType, class... Properties, class Value>
void fill(const Exec& exec, const ShardedView<DataType, Properties...>& view, const Value& value) {
  using View = Kokkos::View<DataType, Properties...>;
  using Element = typename View::non_const_value_type;
  if constexpr (detail::takes_indices<Value, detail::dims_of<View>>) {
    detail::require_value_or_terms("fill", view);
    detail::loop_over<View>("ostraka::fill", exec, view,
                            detail::AssignResult<Value, detail::runs_on_host<Exec>>{value});
  } else if constexpr (detail::ConstantFor<Value, Element>) {
    const auto constant = static_cast<Element>(value);
    detail::require_value_or_terms("fill", view, &constant);
    detail::loop_over<View>("ostraka::fill", exec, view, detail::AssignConstant<Element>{constant});
  } else {
    static_assert(detail::ConstantFor<Value, Element>,
                  "fill: give a function that takes one index for each dim, or a constant that "
                  "converts to the element type");
  }
}

template <class DataType, class... Properties, class Value>
void fill(const ShardedView<DataType, Properties...>& view, const Value& value) {
  detail::fence_everything();
  const typename ShardedView<DataType, Properties...>::execution_space exec;
  fill(exec, view, value);
  detail::fence(exec);
}

}  // namespace ostraka

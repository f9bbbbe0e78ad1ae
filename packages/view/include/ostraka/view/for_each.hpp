#pragma once

#include <ostraka/view/detail/element_loop.hpp>
#include <ostraka/view/detail/execution.hpp>
#include <ostraka/view/sharded_view.hpp>

namespace ostraka {

/// Calls `body(element, i, j, ...)`, with global indices, for each element of this rank's piece.
template <detail::ExecutionSpace Exec, class DataType, class... Properties, class Body>
void for_each(const Exec& exec, const ShardedView<DataType, Properties...>& view,
              const Body& body) {
  detail::loop_over<Kokkos::View<DataType, Properties...>>("ostraka::for_each", exec, view, body);
}

template <class DataType, class... Properties, class Body>
void for_each(const ShardedView<DataType, Properties...>& view, const Body& body) {
  detail::fence_everything();
  const typename ShardedView<DataType, Properties...>::execution_space exec;
  for_each(exec, view, body);
  detail::fence(exec);
}

/// Sets each element of this rank's piece to `value(i, j, ...)`, with global indices, or to `value`
/// itself if that is no function. Under `P` this sets the rank's own term.
template <detail::ExecutionSpace Exec, class DataType, class... Properties, class Value>
void fill(const Exec& exec, const ShardedView<DataType, Properties...>& view, const Value& value) {
  detail::loop_over<Kokkos::View<DataType, Properties...>>("ostraka::fill", exec, view,
                                                           detail::Assign<Value>{value});
}

template <class DataType, class... Properties, class Value>
void fill(const ShardedView<DataType, Properties...>& view, const Value& value) {
  detail::fence_everything();
  const typename ShardedView<DataType, Properties...>::execution_space exec;
  fill(exec, view, value);
  detail::fence(exec);
}

}  // namespace ostraka

/// @file
/// Local, and throws no error of Ostraka's.
#pragma once

#include <ostraka/view/sharded_view.hpp>

namespace ostraka {

/// The same memory, for `fill`, `for_each` and the random fills to act on each rank's term of a
/// `P`. To every other call it is the same tensor. Local.
inline AnyShardedView terms(AnyShardedView view) {
  view.exposes_terms_ = true;
  return view;
}

template <class DataType, class... Properties>
ShardedView<DataType, Properties...> terms(const ShardedView<DataType, Properties...>& view) {
  return terms(AnyShardedView(view));
}

namespace detail {

/// Throws `ShardingError` for a `P` that does not come from `terms`, unless `constant` points to
/// an element that is its reduction's identity. Ranks outside the mesh throw too.
void require_value_or_terms(const char* call, const AnyShardedView& view,
                            const void* constant = nullptr);

}  // namespace detail
}  // namespace ostraka

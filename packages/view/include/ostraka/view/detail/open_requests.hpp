#pragma once

#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail {

enum class Access { read, write };

/// Finishes the open requests that write any of this rank's elements of the View or, for a write,
/// that read any. With an instance, it is only ordered after those that are on a stream.
void finish_requests(const Kokkos::DefaultExecutionSpace* instance, const AnyShardedView& view,
                     Access access);

template <ExecutionSpace Exec>
const Kokkos::DefaultExecutionSpace* default_instance(const Exec& exec) {
  if constexpr (std::is_same_v<Exec, Kokkos::DefaultExecutionSpace>) {
    return &exec;
  } else {
    return nullptr;
  }
}

}  // namespace ostraka::detail

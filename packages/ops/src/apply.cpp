#include <ostraka/ops/detail/apply.hpp>

#include "kernel_cache.hpp"
#include "view/engine/call.hpp"

namespace ostraka::detail {

AnyShardedView run_operation(const Execution& exec, const OperationPtr& operation,
                             std::span<const AnyShardedView* const> inputs, const Into* into) {
  static auto* const cache = new KernelCache;
  if (inputs.empty()) throw ShardingError(operation->name() + " needs an operand");
  const ProfiledRegion region("ostraka::operation");
  const Call call{inputs, into, operation.get()};
  Prepared used;  // A user's kernel may run operations, which may drop this one from the cache.
  const auto prepare = [&]() -> const Prepared& {
    return used = cache->find(
               operation->plan_name(), call, [](const Prepared&) { return true; },
               [&] {
                 return Prepared{nullptr, make_kernel(*operation, call)};
               });
  };
  return run_checked(exec, "operation", operation->fingerprint(), call, prepare);
}

}  // namespace ostraka::detail

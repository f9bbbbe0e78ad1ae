#include <ostraka/view/detail/field_loop.hpp>

#include "view/describe.hpp"

namespace ostraka::detail {

void require_alike(const char* call, std::initializer_list<const AnyShardedView*> views) {
  const Tensor& first = tensor_of(**views.begin());
  for (const AnyShardedView* view : views) {
    require_value_or_terms(call, *view);
    const Tensor& own = tensor_of(*view);
    const bool can_tell = own.shape_known && first.shape_known;
    if (own.mesh == first.mesh && (!can_tell || own.sharding == first.sharding)) continue;
    throw ShardingError(std::string(call) + ": " + describe(own) + " is not cut as " +
                        describe(first) + " is; redistribute it first");
  }
}

}  // namespace ostraka::detail

#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/view/inspect.hpp>

#include "describe.hpp"
#include "host_copy.hpp"

namespace ostraka {
namespace {

void compare_copies(const AnyShardedView& view) {
  const Mesh& mesh = view.mesh();
  std::size_t hash = 0;
  detail::agree_on(mesh, "check_replicas", [&] {
    const detail::Piece piece = detail::piece_on_host(view, true);
    hash = std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(piece.data),
         static_cast<std::size_t>(piece.elements() * piece.type.bytes)});
    return describe_form(detail::tensor_of(view));
  });
  const detail::Records hashes =
      detail::gather_records(mesh, "check_replicas", std::to_string(hash));
  for (const auto& [position, record] : hashes) {
    const int original = detail::original_of(view.sharding(), position);
    if (record == hashes.at(original)) continue;
    throw ShardingError("check_replicas of " + describe(detail::tensor_of(view)) + ": rank " +
                        std::to_string(position) + " differs from rank " +
                        std::to_string(original) +
                        ", of which it should be a copy; write copies alike, or use P for terms");
  }
}

}  // namespace

void check_replicas(const AnyShardedView& view) {
  if (!view.mesh().contains_me()) return;
  detail::collectively(view.mesh(), detail::fingerprint_of(view), [&] { compare_copies(view); });
}

}  // namespace ostraka

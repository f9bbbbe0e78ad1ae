#pragma once

#include <ostraka/moe/dispatcher.hpp>
#include <string>

#include "view/rows/row_group.hpp"

namespace ostraka::detail::experts {

/// Numbers tokens, choices and rows in a batch's tables.
using Index = std::int32_t;

bool is_float(ElementType type);

/// What a dispatcher knows before any token is routed. Ranks are positions in the group.
struct DispatchForm {
  /// Throws `ShardingError` for options that make no sense.
  DispatchForm(const Mesh& group_mesh, const DispatchOptions& wanted);

  Context& context() const { return *state_of(group).context; }
  Traffic* traffic() const { return state_of(group).traffic.get(); }
  std::int64_t row_bytes() const { return options.width * options.type.bytes; }
  /// Partial sums are kept, and travel, in this type.
  ElementType sum_type() const {
    return options.type.bytes == 2 ? element_type_of<float> : options.type;
  }
  std::int64_t sum_bytes() const { return options.width * sum_type().bytes; }
  /// Whether memory of this space takes the device's path.
  bool on_device(Space space) const { return takes_device_path(group, space); }
  /// Whether Views of the default memory space do.
  bool uses_device() const { return on_device(memory_of<DeviceSpace>().space); }
  /// Where a batch's tables are made.
  Space table_space() const { return uses_device() ? Space::device : Space::host; }

  /// Bounds that hold for any routing within `max_tokens`, and are zero without it.
  std::int64_t most_tokens() const { return me < 0 ? 0 : options.max_tokens.value_or(0); }
  std::int64_t most_parcels() const;
  std::int64_t most_rows() const;

  /// The same text on ranks that agree.
  std::string describe() const;

  Mesh group;
  DispatchOptions options;  ///< With `expert_ranks` filled in.
  int ranks;
  int me;                    ///< -1 outside the group.
  std::int64_t token_limit;  ///< Keeps a rank's choices within an `Index`.
  std::vector<int> local_experts;
  std::vector<int> holders;  ///< The ranks that have experts, and this one, ascending.
  int own_holder = 0;
  // For each expert.
  std::vector<int> holder_of;
  std::vector<Index> place_on_rank;  ///< Among those of its rank.
};

}  // namespace ostraka::detail::experts

#pragma once

#include <ostraka/ops/detail/dim_rule.hpp>
#include <vector>

namespace ostraka::detail::shapes {

/// Two shapes with the same elements, and which of their dims are made from which.
struct Reshaping {
  /// The dims [from, from_end) count through the same elements as the dims [to, to_end).
  struct Group {
    bool keeps_dim() const { return from_end - from == 1 && to_end - to == 1; }

    int from;
    int from_end;
    int to;
    int to_end;
  };

  /// The finest groups that the extents allow.
  static Reshaping between(const Extents& from, const Extents& to);

  /// Appends a group.
  void add(std::span<const std::int64_t> from_extents, std::span<const std::int64_t> to_extents);
  void keep(std::int64_t extent) { add({&extent, 1}, {&extent, 1}); }

  const Group& group_of(int from_dim) const;
  Reshaping inverse() const;
  /// To the shape with one dim for each group that has dims on both sides.
  Reshaping merged() const;
  DimRule dim_rule() const;

  Extents from;
  Extents to;
  std::vector<Group> groups;
};

/// It saturates.
std::int64_t product(std::span<const std::int64_t> extents);

}  // namespace ostraka::detail::shapes

/// @file
/// All calls are local. The constructor throws `ParseError` or `ShardingError`.
#pragma once

#include <memory>
#include <optional>
#include <ostraka/comm/settings.hpp>
#include <ostraka/kernels/element_type.hpp>
#include <ostraka/ops/einsum_cost.hpp>
#include <ostraka/ops/einsum_options.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <string>
#include <vector>

namespace ostraka {

namespace detail {
struct EinsumPlan;
}

/// The plan of an `einsum` on the host, for any mesh. Neither MPI nor Kokkos need be started.
class EinsumPreview {
 public:
  /// Plans a call `into` a tensor with the placements `result`, or without them, one that returns
  /// a new tensor. Throws what `einsum` would.
  EinsumPreview(const std::string& expression, const std::vector<Sharding>& operands,
                ElementType type, const std::optional<PlacementSpec>& result = {},
                const EinsumOptions& options = {}, const Settings& settings = current_settings());

  /// The sharding of the result.
  const Sharding& result() const;
  /// Its time grows with the size of the mesh.
  EinsumCost cost() const;
  /// As `Einsum::explain`, for row-major pieces.
  std::string explain() const;

 private:
  std::shared_ptr<const detail::EinsumPlan> plan_;
  ElementType type_;
};

}  // namespace ostraka

/// @file
/// All calls are local. A shape, placements, a rank or a dim that does not fit is a
/// `ShardingError`.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <ostraka/sharding/error.hpp>
#include <ostraka/sharding/limits.hpp>
#include <ostraka/sharding/mesh_shape.hpp>
#include <ostraka/sharding/placement_spec.hpp>
#include <ostraka/sharding/run.hpp>
#include <ostraka/sharding/shape.hpp>
#include <string>
#include <vector>

namespace ostraka {

namespace detail {
struct ShardingState;
const ShardingState& state_of(const Sharding& sharding);
}  // namespace detail

/// A global shape and one placement for each mesh axis: who owns which index.
/// Immutable, and copying it allocates nothing. A `rank` is a position in the mesh.
class Sharding {
 public:
  /// A scalar on a mesh without axes.
  Sharding();
  /// Throws `ParseError` or `ShardingError`.
  Sharding(MeshShape mesh, const Shape& global_shape, const PlacementSpec& placements);

  /// The grid of ranks.
  const MeshShape& mesh_shape() const;
  /// The number of the tensor's dims.
  int dims() const;
  /// The extents of the whole tensor.
  const std::vector<std::int64_t>& global_shape() const;
  /// The number of elements in the whole tensor.
  std::int64_t elements() const;
  /// One for each mesh axis.
  const std::vector<Placement>& placements() const;
  /// Whether any placement is a `P`.
  bool has_partial() const;

  /// The extents of a rank's piece.
  std::vector<std::int64_t> local_shape(int rank) const;
  /// The first global index that the rank owns in each dim, or the extent where it owns none.
  std::vector<std::int64_t> global_offset(int rank) const;
  /// The rank's global indices along a dim, in local order, which is ascending.
  std::vector<Run> runs(int rank, int dim) const;
  /// The ranks that hold an element or a term of it, ascending.
  std::vector<int> owners(const Shape& global_index) const;

  /// The strides of a piece whose dims lie in memory in the order of the global tensor's.
  std::vector<std::int64_t> local_strides(int rank, const Shape& global_strides) const;
  /// The reverse of `local_strides`.
  std::vector<std::int64_t> global_strides(int rank, const Shape& local_strides) const;

  /// Throws `ShardingError` if elements of this size take the tensor past `max_tensor_bytes`.
  void check_bytes(std::int64_t element_bytes) const;

  /// The same in every process. Like `==`, it ignores the names of the axes.
  std::uint64_t hash() const;

  friend bool operator==(const Sharding& a, const Sharding& b) {
    return a.state_ == b.state_ || a.equals(b);
  }

 private:
  friend const detail::ShardingState& detail::state_of(const Sharding& sharding);

  bool equals(const Sharding& other) const;

  std::shared_ptr<const detail::ShardingState> state_;
};

/// "(5, 3) as S(0),R on mesh dp=2,tp=2".
std::string to_string(const Sharding& sharding);
/// Writes what `to_string` gives.
std::ostream& operator<<(std::ostream& out, const Sharding& sharding);

/// The sharding whose pieces have the given shapes, one for each rank. It keeps the placements if
/// the pieces fit them, and otherwise gives an `S` explicit sizes. If that is not enough, it throws
/// a `ShardingError` that names the rank at fault.
Sharding sharding_from_pieces(const MeshShape& mesh, const PlacementSpec& placements,
                              const std::vector<std::vector<std::int64_t>>& local_shapes);

}  // namespace ostraka

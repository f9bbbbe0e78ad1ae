/// @file
/// Calls are local unless they say otherwise. A shape, an axis or a rank that does not fit is a
/// `ShardingError`; the constructors throw it on all ranks.
#pragma once

#include <mpi.h>

#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <ostraka/comm/settings.hpp>
#include <ostraka/comm/traffic.hpp>
#include <ostraka/sharding/mesh_shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ostraka {

class Mesh;

namespace detail {

struct MeshState;
const MeshState& state_of(const Mesh& mesh);
/// The mesh of the one rank at `position`, with one axis. No communication.
Mesh single_rank_mesh(const Mesh& mesh, int position);
/// The same ranks at the same positions, in another shape of that size. No communication.
Mesh reshaped_mesh(const Mesh& mesh, const MeshShape& shape);

}  // namespace detail

/// A grid of MPI ranks with named axes. Copies share one state.
class Mesh {
 public:
  /// No mesh yet: every call but assignment and comparison throws.
  Mesh() = default;
  /// All ranks of `comm`, in order. Collective over `comm`, which the caller may free afterwards.
  Mesh(MPI_Comm comm, const MeshSpec& shape);
  /// The listed ranks of `comm`, in that order; the others are outside it. Collective over `comm`.
  Mesh(MPI_Comm comm, const MeshSpec& shape, const std::vector<int>& comm_ranks);

  /// The ranks at one coordinate of an axis, without that axis. No communication.
  Mesh slice(std::string_view axis, int coordinate) const;
  /// The sub-mesh through this rank, with the axes in the order given. No communication.
  /// A rank outside the mesh gets the sub-mesh through position 0, and is outside that too.
  Mesh along(const std::vector<std::string>& axes) const;
  Mesh along(std::initializer_list<std::string_view> axes) const {
    return along(std::vector<std::string>(axes.begin(), axes.end()));
  }
  Mesh along(std::string_view axis) const { return along({axis}); }

  /// The names and sizes of the axes.
  const MeshShape& shape() const;
  /// The number of ranks, in all or along an axis.
  int size() const { return shape().size(); }
  int size(std::string_view axis) const { return shape().size(axis); }
  int size(int axis) const { return shape().size(axis); }

  /// Whether this rank is a member.
  bool contains_me() const { return rank() >= 0; }
  /// This rank's row-major position, or -1 outside the mesh.
  int rank() const;
  /// This rank's coordinate on an axis, or -1 outside the mesh.
  int coordinate(std::string_view axis) const { return coordinate(shape().axis(axis)); }
  int coordinate(int axis) const;
  /// The communicator rank at a position.
  int comm_rank(int rank) const;
  /// Which ranks of the communicator share a node.
  const NodeMap& nodes() const;

  /// A communicator of the members, ranked by position. Collective over them; the caller frees it.
  /// Other ranks get `MPI_COMM_NULL`.
  MPI_Comm make_comm() const;

  /// What this rank has moved from or to this mesh, its slices and its sub-meshes, which all share
  /// the counters.
  Traffic traffic() const;

  /// The settings that the ranks agreed on, shared by all meshes over congruent communicators.
  const Settings& settings() const;
  /// Changes `settings().check`. Every rank must call it at the same point; it sends nothing.
  void set_checking(bool check) const;

  /// The same ranks of congruent communicators in the same grid, with the same names.
  friend bool operator==(const Mesh& a, const Mesh& b) {
    return a.state_ == b.state_ || a.equals(b);
  }

 private:
  friend const detail::MeshState& detail::state_of(const Mesh& mesh);
  friend Mesh detail::single_rank_mesh(const Mesh& mesh, int position);
  friend Mesh detail::reshaped_mesh(const Mesh& mesh, const MeshShape& shape);

  void create(MPI_Comm comm, const MeshSpec& spec, const std::vector<int>* comm_ranks);
  Mesh sub_mesh(const std::vector<int>& axes, int origin) const;
  bool equals(const Mesh& other) const;

  std::shared_ptr<const detail::MeshState> state_;
};

/// "dp=2,tp=2", followed by the ranks unless they are 0, 1, 2, ...
std::string to_string(const Mesh& mesh);
/// Writes what `to_string` gives.
std::ostream& operator<<(std::ostream& out, const Mesh& mesh);

}  // namespace ostraka

/// @file
/// All calls are local. A size, an axis or a rank out of range is a `ShardingError`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <ostraka/sharding/detail/arguments.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ostraka {

/// An axis as a caller describes it. The name may be empty.
struct MeshAxis {
  MeshAxis(std::string axis_name, detail::Integer axis_size)
      : name(std::move(axis_name)), size(axis_size.value) {}

  std::string name;   ///< Empty for an unnamed axis.
  std::int64_t size;  ///< The ranks along it.

  friend bool operator==(const MeshAxis&, const MeshAxis&) = default;
};

namespace detail {

std::vector<MeshAxis> parse_mesh(std::string_view notation);

template <class List>
std::vector<MeshAxis> unnamed_axes(const List& sizes) {
  std::vector<MeshAxis> axes;
  axes.reserve(sizes.size());
  for (const Integer size : sizes) axes.emplace_back(std::string(), size);
  return axes;
}

}  // namespace detail

/// A grid of ranks, numbered row-major.
class MeshShape {
 public:
  /// No axes and one rank.
  MeshShape() = default;
  MeshShape(std::vector<MeshAxis> axes);
  MeshShape(std::initializer_list<MeshAxis> axes) : MeshShape(std::vector<MeshAxis>(axes)) {}
  MeshShape(std::initializer_list<detail::Integer> sizes)
      : MeshShape(detail::unnamed_axes(sizes)) {}
  template <detail::IntegerList List>
  explicit MeshShape(const List& sizes) : MeshShape(detail::unnamed_axes(sizes)) {}
  /// "dp=2,tp=4", "2,4" or "2x4".
  template <detail::Text Notation>
  MeshShape(const Notation& notation) : MeshShape(detail::parse_mesh(notation)) {}

  /// The number of axes.
  int axes() const { return static_cast<int>(axes_.size()); }
  /// The number of ranks, in all or along an axis.
  int size() const { return size_; }
  int size(int axis) const;
  int size(std::string_view name) const { return size(axis(name)); }
  /// Empty for an unnamed axis.
  const std::string& name(int axis) const;
  /// The index of a named axis. Throws `ShardingError` if there is none.
  int axis(std::string_view name) const;
  /// Whether an axis has that name.
  bool has_axis(std::string_view name) const;

  /// Where a rank lies along an axis.
  int coordinate(int rank, int axis) const;
  int coordinate(int rank, std::string_view name) const { return coordinate(rank, axis(name)); }
  /// The rank at these coordinates, one for each axis.
  int rank_of(std::span<const int> coordinates) const;
  int rank_of(std::initializer_list<int> coordinates) const {
    return rank_of(std::span<const int>(coordinates.begin(), coordinates.size()));
  }

  /// Compares names and sizes.
  friend bool operator==(const MeshShape&, const MeshShape&) = default;

 private:
  std::vector<MeshAxis> axes_;
  int size_ = 1;
};

/// "dp=2,tp=4" or "2,4"; "()" without axes.
std::string to_string(const MeshShape& mesh);
/// Writes what `to_string` gives.
std::ostream& operator<<(std::ostream& out, const MeshShape& mesh);

/// An argument that describes a mesh, in which one size may be -1. Only `resolve` throws, so a
/// collective call can report one rank's mistake on all.
class MeshSpec {
 public:
  MeshSpec(const MeshShape& mesh);
  MeshSpec(std::vector<MeshAxis> axes) : axes_(std::move(axes)) {}
  MeshSpec(std::initializer_list<MeshAxis> axes) : axes_(axes) {}
  MeshSpec(std::initializer_list<detail::Integer> sizes) : axes_(detail::unnamed_axes(sizes)) {}
  template <detail::IntegerList List>
  MeshSpec(const List& sizes) : axes_(detail::unnamed_axes(sizes)) {}
  template <detail::Text Notation>
  MeshSpec(const Notation& notation) : notation_(std::string_view(notation)), is_notation_(true) {}

  /// The mesh of exactly `ranks` ranks. Throws `ParseError` or `ShardingError`.
  MeshShape resolve(int ranks) const;

 private:
  std::vector<MeshAxis> axes_;
  std::string notation_;
  bool is_notation_ = false;
};

namespace detail {

/// Whether two meshes are the same grid, whatever their axes are called.
bool same_sizes(const MeshShape& a, const MeshShape& b);

}  // namespace detail

}  // namespace ostraka

#include <algorithm>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/error.hpp>
#include <ostraka/sharding/limits.hpp>
#include <ostraka/sharding/mesh_shape.hpp>
#include <ostraka/sharding/shape.hpp>
#include <ostream>

#include "scanner.hpp"

namespace ostraka {
namespace {

std::string axes_text(const std::vector<MeshAxis>& axes) {
  std::string text;
  for (const MeshAxis& axis : axes) {
    if (!text.empty()) text += ',';
    if (!axis.name.empty()) text += axis.name + '=';
    text += std::to_string(axis.size);
  }
  return axes.empty() ? "()" : text;
}

[[noreturn]] void refuse(const std::vector<MeshAxis>& axes, const std::string& problem) {
  throw ShardingError("The mesh " + axes_text(axes) + " " + problem + ".");
}

/// The product of the sizes other than -1.
int checked_size(const std::vector<MeshAxis>& axes) {
  if (axes.size() > max_axes) {
    throw ShardingError("A mesh has at most 8 axes, not " + std::to_string(axes.size()) + ".");
  }
  std::int64_t product = 1;
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    if (axis->size < 1 && axis->size != -1) {
      refuse(axes, "has an axis of size " + std::to_string(axis->size) + "; sizes start at 1");
    }
    if (axis->size > 0) product = detail::saturating_multiply(product, axis->size);
    if (axis->name.empty()) continue;
    if (!detail::is_name(axis->name)) {
      refuse(axes, "has an axis named '" + axis->name +
                       "'; start a name with a letter, then use letters, digits, '_', '.' or '-'");
    }
    if (std::any_of(axes.begin(), axis, [&](const MeshAxis& a) { return a.name == axis->name; })) {
      refuse(axes, "has two axes named '" + axis->name + "'; rename one");
    }
  }
  if (product > max_ranks) refuse(axes, "has more ranks than the limit of 2^24");
  return static_cast<int>(product);
}

bool is_open(const MeshAxis& axis) { return axis.size == -1; }

std::string ranks_text(int ranks) {
  return std::to_string(ranks) + (ranks == 1 ? " rank" : " ranks");
}

void check_axis(const std::vector<MeshAxis>& axes, int axis) {
  if (axis < 0 || axis >= static_cast<int>(axes.size())) {
    refuse(axes, "has no axis " + std::to_string(axis) + "; axes count from 0");
  }
}

}  // namespace

std::vector<MeshAxis> detail::parse_mesh(std::string_view notation) {
  Scanner in(notation, "mesh", R"("dp=2,tp=4", "2,4" or "2x4")");
  const std::string closers = in.open_brackets();
  std::vector<MeshAxis> axes;
  for (bool more = closers.empty() || !in.at_close(); more;) {
    std::string name = in.key();
    if (name.empty() && !in.at_number()) in.fail("expected a size, or a name, '=' and a size");
    axes.emplace_back(std::move(name), in.number());
    // An 'x' between sizes is a separator, but it may also begin a name that lacks its comma.
    const std::size_t place = in.mark();
    if (in.accept("xX*") && in.at_number()) continue;
    in.rewind(place);
    more = in.accept(",") && !in.at_close();
  }
  in.close_brackets(closers);
  in.finish();
  return axes;
}

bool detail::same_sizes(const MeshShape& a, const MeshShape& b) {
  if (a.axes() != b.axes()) return false;
  for (int axis = 0; axis < a.axes(); ++axis) {
    if (a.size(axis) != b.size(axis)) return false;
  }
  return true;
}

MeshShape::MeshShape(std::vector<MeshAxis> axes)
    : axes_(std::move(axes)), size_(checked_size(axes_)) {
  if (std::any_of(axes_.begin(), axes_.end(), is_open)) {
    refuse(axes_, "has a size of -1, which only a communicator can fill in; give the size");
  }
}

int MeshShape::size(int axis) const {
  check_axis(axes_, axis);
  return static_cast<int>(axes_[axis].size);
}

const std::string& MeshShape::name(int axis) const {
  check_axis(axes_, axis);
  return axes_[axis].name;
}

int MeshShape::axis(std::string_view name) const {
  for (int axis = 0; axis < axes() && !name.empty(); ++axis) {
    if (axes_[axis].name == name) return axis;
  }
  std::string names;
  for (const MeshAxis& axis : axes_) {
    if (!axis.name.empty()) names += (names.empty() ? "" : ", ") + axis.name;
  }
  refuse(axes_, "has no axis named '" + std::string(name) + "'; " +
                    (names.empty() ? "name its axes, as in dp=2,tp=4" : "its axes are " + names));
}

bool MeshShape::has_axis(std::string_view name) const {
  return !name.empty() &&
         std::any_of(axes_.begin(), axes_.end(), [&](const MeshAxis& a) { return a.name == name; });
}

int MeshShape::coordinate(int rank, int axis) const {
  check_axis(axes_, axis);
  if (rank < 0 || rank >= size_) refuse(axes_, "has no rank " + std::to_string(rank));
  for (int later = axes() - 1; later > axis; --later) rank /= static_cast<int>(axes_[later].size);
  return rank % static_cast<int>(axes_[axis].size);
}

int MeshShape::rank_of(std::span<const int> coordinates) const {
  bool inside = coordinates.size() == axes_.size();
  int rank = 0;
  for (int axis = 0; axis < axes() && inside; ++axis) {
    inside = coordinates[axis] >= 0 && coordinates[axis] < size(axis);
    if (inside) rank = rank * size(axis) + coordinates[axis];
  }
  if (!inside) {
    refuse(axes_, "has no rank at coordinates " +
                      to_string(std::vector<std::int64_t>(coordinates.begin(), coordinates.end())));
  }
  return rank;
}

namespace {

std::vector<MeshAxis> axes_of(const MeshShape& mesh) {
  std::vector<MeshAxis> axes;
  axes.reserve(mesh.axes());
  for (int axis = 0; axis < mesh.axes(); ++axis)
    axes.emplace_back(mesh.name(axis), mesh.size(axis));
  return axes;
}

}  // namespace

std::string to_string(const MeshShape& mesh) { return axes_text(axes_of(mesh)); }

std::ostream& operator<<(std::ostream& out, const MeshShape& mesh) {
  return out << to_string(mesh);
}

MeshSpec::MeshSpec(const MeshShape& mesh) : axes_(axes_of(mesh)) {}

MeshShape MeshSpec::resolve(int ranks) const {
  std::vector<MeshAxis> axes = is_notation_ ? detail::parse_mesh(notation_) : axes_;
  const int known = checked_size(axes);
  const auto open = std::find_if(axes.begin(), axes.end(), is_open);
  if (open == axes.end()) {
    if (known != ranks) {
      refuse(axes, "needs " + ranks_text(known) + ", but was given " + ranks_text(ranks) +
                       ". Run on " + ranks_text(known) + ", change the sizes, or make one size -1");
    }
  } else {
    if (std::any_of(open + 1, axes.end(), is_open)) refuse(axes, "may have only one size of -1");
    if (ranks < 1 || ranks % known != 0) {
      refuse(axes,
             "needs a multiple of " + ranks_text(known) + ", but was given " + ranks_text(ranks));
    }
    open->size = ranks / known;
  }
  return {std::move(axes)};
}

}  // namespace ostraka

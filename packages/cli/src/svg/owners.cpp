#include "svg/owners.hpp"

#include "output.hpp"
#include "svg/bands.hpp"
#include "svg/pictures.hpp"

namespace ostraka::cli {

std::string axis_names(const MeshShape& mesh, const std::vector<int>& axes) {
  std::string text;
  for (const int axis : axes) {
    const std::string& name = mesh.name(axis);
    if (!text.empty()) text += ", ";
    text += name.empty() ? "axis " + std::to_string(axis) : shortened(name, 24);
  }
  return text;
}

Owners::Owners(const Sharding& sharding, std::optional<int> focus)
    : sharding_(sharding), focus_(focus) {
  const MeshShape& mesh = sharding.mesh_shape();
  const bool focus_inside = focus && *focus < mesh.size();
  if (focus && !focus_inside) focus_group_ = -1;
  for (int axis = 0; axis < mesh.axes(); ++axis) {
    const Placement& placement = sharding.placements()[axis];
    if (mesh.size(axis) == 1) continue;
    if (placement.is_replicate()) copy_axes_.push_back(axis);
    if (placement.is_partial()) term_axes_.push_back(axis);
    if (placement.is_cut() && focus_inside) {
      focus_group_ += mesh.coordinate(*focus, axis) * rank_stride(mesh, axis);
    }
  }
}

int Owners::count(const std::vector<int>& axes) const {
  int ranks = 1;
  for (const int axis : axes) ranks *= sharding_.mesh_shape().size(axis);
  return ranks;
}

std::vector<int> Owners::offsets(const std::vector<int>& axes) const {
  const MeshShape& mesh = sharding_.mesh_shape();
  std::vector<int> result{0};
  for (const int axis : axes) {
    std::vector<int> finer;
    for (const int offset : result) {
      for (int c = 0; c < mesh.size(axis); ++c)
        finer.push_back(offset + c * rank_stride(mesh, axis));
    }
    result = finer;
  }
  return result;
}

std::string Owners::label(int lowest) const {
  constexpr int most_listed = 4;
  if (count(copy_axes_) * count(term_axes_) > most_listed) {
    return std::to_string(lowest) + (hold_terms() ? "+…" : ",…");
  }
  std::string text;
  for (const int copy : offsets(copy_axes_)) {
    for (const int term : offsets(term_axes_)) {
      if (!text.empty()) text += term != 0 ? "+" : hold_terms() ? ", " : ",";
      text += std::to_string(lowest + copy + term);
    }
  }
  return text;
}

std::string Owners::fill(int lowest) const {
  constexpr double golden_angle = 137.508;  // keeps the hues of near ranks far apart
  if (focus_ && lowest != focus_group_) return "#eef0f3";
  // Hues nearly repeat after 8 ranks, a common stride, so the lightness has another period.
  constexpr double lightness[] = {0.8, 0.72, 0.87};
  return colour(210 + golden_angle * lowest, 0.65, lightness[lowest / 8 % 3]);
}

std::vector<std::string> Owners::legend() const {
  std::vector<std::string> lines{"Cells name the ranks that own them."};
  if (focus_) lines.push_back("Rank " + std::to_string(*focus_) + "'s piece is in colour.");
  if (!copy_axes_.empty()) {
    lines.push_back("a,b: " + with_commas(count(copy_axes_)) + " copies, along " +
                    axis_names(sharding_.mesh_shape(), copy_axes_) + ".");
  }
  if (hold_terms()) {
    lines.push_back("a+b: " + with_commas(count(term_axes_)) + " terms to reduce, along " +
                    axis_names(sharding_.mesh_shape(), term_axes_) + ".");
  }
  return lines;
}

}  // namespace ostraka::cli

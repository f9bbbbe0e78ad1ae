/// @file
/// All calls are local, and only `resolve` throws.
#pragma once

#include <initializer_list>
#include <memory>
#include <ostraka/sharding/mesh_shape.hpp>
#include <ostraka/sharding/placement.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ostraka {

class Sharding;

/// A placement for the axis of that name: `{"tp", Shard{1}}`.
struct NamedPlacement {
  NamedPlacement(std::string axis_name, Placement axis_placement)
      : axis(std::move(axis_name)), placement(std::move(axis_placement)) {}

  std::string axis;     ///< The name of a mesh axis.
  Placement placement;  ///< What that axis does.
};

/// An argument that gives placements: notation, typed values by position or by name, or a whole
/// `Sharding`. Nothing is parsed or checked until it is resolved.
class PlacementSpec {
 public:
  template <detail::Text Notation>
  PlacementSpec(const Notation& notation)
      : notation_(std::string_view(notation)), form_(Form::notation) {}
  PlacementSpec(std::initializer_list<Placement> placements) : listed_(placements) {}
  PlacementSpec(std::vector<Placement> placements) : listed_(std::move(placements)) {}
  PlacementSpec(std::initializer_list<NamedPlacement> placements)
      : named_(placements), form_(Form::named) {}
  PlacementSpec(std::vector<NamedPlacement> placements)
      : named_(std::move(placements)), form_(Form::named) {}
  PlacementSpec(const Sharding& sharding);
  /// No placements, which suits a mesh without axes.
  PlacementSpec() = default;

  /// Null unless this was made from a `Sharding`.
  const Sharding* sharding() const { return sharding_.get(); }

  /// One placement for each axis, with dims in [0, dims). Throws `ParseError` or `ShardingError`.
  std::vector<Placement> resolve(const MeshShape& mesh, int dims) const;

 private:
  enum class Form { listed, named, notation };

  std::string notation_;
  std::vector<Placement> listed_;
  std::vector<NamedPlacement> named_;
  std::shared_ptr<const Sharding> sharding_;
  Form form_ = Form::listed;
};

}  // namespace ostraka

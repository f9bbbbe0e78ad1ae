/// @file
/// Placements by name, as `compile`, `TensorReader::load_all` and `ostraka reshard` take them. All
/// calls are local. Placements that do not fit are a `ShardingError`.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ostraka {

/// Where tensors lie: `{"x", "dp:S(0)"}`, or by a glob, `{"*.{q,k}.weight", "tp:S(1)"}`. Or
/// `{"w", view}`, which takes the View's sharding, and which `compile` binds.
struct NamedSharding {
  NamedSharding(std::string of, PlacementSpec given)
      : name(std::move(of)), placements(std::move(given)) {}
  NamedSharding(std::string of, const AnyShardedView& given)
      : name(std::move(of)), placements(given.sharding()), view(given) {}

  std::string name;          ///< A tensor's name, or a glob.
  PlacementSpec placements;  ///< For the tensors that it names.
  AnyShardedView view;       ///< Unallocated unless one was given.
  /// Of a *rule*, which is an entry that was read from text: where, for errors.
  std::string origin;
};

/// `GLOB=PLACEMENTS`. Throws `ParseError`, which starts with `origin`.
NamedSharding parse_rule(std::string_view text, const std::string& origin);

/// The rules of a file, one a line. Local. Throws `IoError` or `ParseError`.
std::vector<NamedSharding> load_rules(const std::string& path);

/// For each name, the entry that counts, or null: one that is no rule and has that very name, or
/// else the first whose glob fits. If one that is no rule fits no name, or a name is listed twice,
/// it is a `ShardingError`; `lack` begins the first of those, as in "the file has no tensor".
std::vector<const NamedSharding*> match_names(const std::vector<NamedSharding>& entries,
                                              const std::vector<std::string>& names,
                                              const std::string& lack);

/// The placements, with `R` for each cut of a dim that a tensor lacks. That is how a glob's apply.
std::vector<Placement> fit_to_dims(const PlacementSpec& given, const MeshShape& mesh, int dims);

/// What an entry that counts for a tensor gives it. Errors name both.
Sharding sharding_from(const NamedSharding& entry, const std::string& name, const MeshShape& mesh,
                       const Shape& shape);

}  // namespace ostraka

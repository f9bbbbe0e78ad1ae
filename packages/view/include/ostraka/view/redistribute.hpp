/// @file
/// Moves whose plans are kept in a bounded cache. All are collective over the members of both
/// meshes. Tensors or placements that do not fit are a `ShardingError`.
#pragma once

#include <ostraka/view/redistribution.hpp>

namespace ostraka {
namespace detail {

void redistribute_into(const Execution& exec, const Fields& sources, const Fields& targets,
                       const RedistributionOptions& options);

AnyShardedView redistribute_new(const Execution& exec, const AnyShardedView& source,
                                const Mesh& mesh, const PlacementSpec& placements,
                                const RedistributionOptions& options);

template <class Source>
struct Redistributed {
  using type = AnyShardedView;
};

template <class DataType, class... Properties>
struct Redistributed<ShardedView<DataType, Properties...>> {
  using type = ResultOf<DataType, Properties...>;
};

template <class Source>
concept Sharded = std::is_base_of_v<AnyShardedView, Source>;

/// A typed source gives a typed result.
template <Sharded Source>
using ResultFor = typename Redistributed<Source>::type;

}  // namespace detail

/// Moves `source` into `target`, whose sharding, mesh, memory order and element type may differ.
/// Either may be a list of fields. Collective over the members of both meshes.
template <detail::ExecutionSpace Exec>
void redistribute(const Exec& exec, const detail::MoveFields& source,
                  const detail::MoveFields& target, const RedistributionOptions& options = {}) {
  detail::redistribute_into(exec, source, target, options);
}

template <detail::Sharded Target>
void redistribute(const AnyShardedView& source, const Target& target,
                  const RedistributionOptions& options = {}) {
  detail::redistribute_into({}, source, target, options);
}

/// A new tensor on another mesh, whose ranks are told the source's shape.
template <detail::ExecutionSpace Exec, detail::Sharded Source>
detail::ResultFor<Source> redistribute(const Exec& exec, const Source& source, const Mesh& mesh,
                                       const PlacementSpec& placements,
                                       const RedistributionOptions& options = {}) {
  return detail::redistribute_new(exec, source, mesh, placements, options);
}

template <detail::Sharded Source>
detail::ResultFor<Source> redistribute(const Source& source, const Mesh& mesh,
                                       const PlacementSpec& placements,
                                       const RedistributionOptions& options = {}) {
  return detail::redistribute_new({}, source, mesh, placements, options);
}

/// A new tensor with the same value and other placements.
template <detail::ExecutionSpace Exec, detail::Sharded Source>
detail::ResultFor<Source> redistribute(const Exec& exec, const Source& source,
                                       const PlacementSpec& placements,
                                       const RedistributionOptions& options = {}) {
  return detail::redistribute_new(exec, source, source.mesh(), placements, options);
}

template <detail::Sharded Source>
detail::ResultFor<Source> redistribute(const Source& source, const PlacementSpec& placements,
                                       const RedistributionOptions& options = {}) {
  return detail::redistribute_new({}, source, source.mesh(), placements, options);
}

}  // namespace ostraka

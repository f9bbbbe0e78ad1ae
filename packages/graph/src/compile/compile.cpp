#include <algorithm>

#include "comm/agree.hpp"
#include "executable.hpp"
#include "sharding/balance.hpp"
#include "view/describe.hpp"
#include "view/lifetime.hpp"

namespace ostraka {
namespace detail::compiled {
namespace {

/// A glob's word on the batch's axis, if there is one, counts only for parameters.
Choices choices_from(const Graph& graph, const MeshShape& mesh,
                     const std::vector<NamedSharding>& shardings, Axes batch_axis = 0) {
  const Recording& recording = recording_of(graph);
  std::vector<std::string> names;
  std::vector<const GraphNode*> nodes;
  for (const GraphNode& node : recording.nodes) {
    if (!node.is_supplied()) continue;
    names.push_back(node.name);
    nodes.push_back(&node);
  }
  const std::size_t supplied = names.size();
  for (const auto& [name, id] : recording.outputs) {
    names.push_back(name);
    nodes.push_back(&recording.nodes[id]);
  }
  const auto entries = match_names(shardings, names, "the graph has no input, parameter or output");
  Choices choices;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (entries[k] == nullptr) continue;
    if (entries[k]->name == names[k]) {
      choices.ports.emplace(names[k], *entries[k]);
      continue;
    }
    if (k < supplied && nodes[k]->state_of >= 0) continue;
    const Sharding given = sharding_from(*entries[k], names[k], mesh, nodes[k]->shape);
    const bool is_parameter = k < supplied && nodes[k]->kind == GraphNode::Kind::parameter;
    const Sharding kept = with_placement(given, is_parameter ? 0 : batch_axis, Replicate());
    if (!is_parameter && batch_axis != 0 &&
        std::ranges::all_of(kept.placements(), &Placement::is_replicate))
      continue;
    choices.ports.try_emplace(names[k], names[k], kept.placements());
  }
  return choices;
}

/// Cuts the analyzer's inputs along the axis, unless the caller has placed them there.
void place_batch(Choices& choices, const BatchDimAnalyzer& analyzer, const MeshShape& mesh,
                 std::string_view axis) {
  choices.axis = mesh.axis(axis);
  for (const Value& value : analyzer.given()) {
    const GraphNode& node = recording_of(analyzer.graph()).nodes[value.id()];
    const Placement placement = analyzer.placement(value, mesh.size(axis));
    if (placement.is_cut() && mesh.size(axis) > 1) choices.batch.insert(value.id());
    if (node.is_supplied()) {
      std::vector<Placement> placements(mesh.axes());
      NamedSharding& port =
          choices.ports.try_emplace(node.name, node.name, placements).first->second;
      placements = with_subject([&] { return in_quotes(node.name); },
                                [&] { return port.placements.resolve(mesh, value.dims()); });
      if (!placements[choices.axis].is_replicate()) continue;
      placements[choices.axis] = placement;
      if (!port.view.is_allocated()) port.placements = placements;
    }
    choices.pins[value.id()] = placement;
  }
}

std::shared_ptr<Executable> build(const Graph& graph, const Mesh& mesh, const Choices& choices,
                                  const CompileOptions& options) {
  const Recording& recording = recording_of(graph);
  if (recording.outputs.empty() && recording.updates.empty()) {
    throw ShardingError("the graph has no output and no update, so there is nothing to compute");
  }
  Plan plan{mesh, &memory_of(options.space)};
  for (const auto& [name, given] : choices.ports) {
    if (given.view.is_allocated()) plan.memory = tensor_of(given.view).piece.memory;
  }
  lower(plan, recording, choices);
  overlap_moves(plan, options.bucket_bytes);
  prefetch_weights(plan, options.bucket_bytes);
  elide_stores(plan);
  return std::make_shared<Executable>(std::move(plan), choices);
}

/// Under OSTRAKA_CHECK the ranks compare their plans, and one's fault is thrown on all.
template <class Choose>
Program checked_build(const Graph& graph, const Mesh& mesh, const CompileOptions& options,
                      const Choose& choose) {
  require_kokkos();
  std::shared_ptr<Executable> executable;
  const auto work = [&] {
    executable = with_subject([] { return std::string("compile"); },
                              [&] { return build(graph, mesh, choose(), options); });
    return executable->name();
  };
  if (mesh.settings().check) {
    agree_on(mesh, "compile", work);
  } else {
    work();
  }
  return Program(executable);
}

}  // namespace
}  // namespace detail::compiled

Program compile(const Graph& graph, const Mesh& mesh, const std::vector<NamedSharding>& shardings,
                const CompileOptions& options) {
  using namespace detail::compiled;
  return checked_build(graph, mesh, options,
                       [&] { return choices_from(graph, mesh.shape(), shardings); });
}

Program data_parallel(const BatchDimAnalyzer& analyzer, const Mesh& mesh, std::string_view axis,
                      const std::vector<NamedSharding>& shardings, const CompileOptions& options) {
  using namespace detail::compiled;
  return checked_build(analyzer.graph(), mesh, options, [&] {
    Choices choices = choices_from(analyzer.graph(), mesh.shape(), shardings,
                                   detail::only(mesh.shape().axis(axis)));
    place_batch(choices, analyzer, mesh.shape(), axis);
    return choices;
  });
}

Program data_parallel(const Graph& graph, const Mesh& mesh, std::string_view axis,
                      const std::vector<NamedSharding>& shardings, const CompileOptions& options) {
  return data_parallel(BatchDimAnalyzer(graph), mesh, axis, shardings, options);
}

}  // namespace ostraka

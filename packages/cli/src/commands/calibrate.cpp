// Measures the cost model with Ostraka's own moves, and with all ranks busy at once, as in a job.
#include <numeric>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/mesh_state.hpp>
#include <ostraka/view/redistribute.hpp>
#include <sstream>

#include "commands/commands.hpp"
#include "json.hpp"
#include "timing.hpp"

namespace ostraka::cli {
namespace {

/// Past most caches, once every rank of a node has two such pieces.
constexpr std::int64_t long_message_bytes = std::int64_t{32} << 20;

/// The ranks that have a partner, each followed by it or following it.
struct Partners {
  std::vector<int> within_node, between_nodes;
};

Partners find_partners(const Mesh& world) {
  const NodeMap& map = detail::state_of(world).context->nodes();
  std::vector<std::vector<int>> nodes(world.size());
  for (int rank = 0; rank < world.size(); ++rank) nodes[map.node(rank)].push_back(rank);

  Partners partners;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const std::vector<int>& ranks = nodes[node];
    // Half a node apart, so that the pairs cross between sockets as most pairs of a job do.
    for (std::size_t i = 0, half = ranks.size() / 2; i < half; ++i) {
      partners.within_node.insert(partners.within_node.end(), {ranks[i], ranks[half + i]});
    }
    if (node % 2 == 0) continue;
    for (std::size_t i = 0; i < std::min(ranks.size(), nodes[node - 1].size()); ++i) {
      partners.between_nodes.insert(partners.between_nodes.end(), {nodes[node - 1][i], ranks[i]});
    }
  }
  return partners;
}

/// The time in which each of `from` gives a piece to the rank at the same place in `to`.
double handover_seconds(const std::vector<int>& from, const std::vector<int>& to,
                        std::int64_t bytes, int calls) {
  const auto tensor_on = [bytes](const std::vector<int>& ranks) {
    return AnyShardedView("calibration", Mesh(MPI_COMM_WORLD, {ranks.size()}, ranks),
                          {std::ssize(ranks) * bytes / 8}, "S(0)", element_type_of<double>);
  };
  const AnyShardedView source = tensor_on(from), target = tensor_on(to);
  const Redistribution move(source, target);
  Progress silent(false);
  const auto run = [&] {
    for (int call = 0; call < calls; ++call) move(source, target);
  };
  // Untouched pages may all be one page of zeros, which is too quick to read.
  redistribute(target, source);
  run();
  return median_seconds(source.mesh(), 9, silent, run) / calls;
}

struct Figure {
  std::string field;  ///< Of `CostModel`; the variable has the same name.
  std::optional<double> value{};
};

void measure_link(const std::vector<int>& ranks, const std::string& where,
                  std::vector<Figure>& figures) {
  Figure latency{"latency_" + where}, bandwidth{"bandwidth_" + where};
  if (!ranks.empty()) {
    std::vector<int> swapped(ranks.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) swapped[i] = ranks[i ^ 1];
    latency.value = handover_seconds(ranks, swapped, 8, 200);
    bandwidth.value = long_message_bytes / handover_seconds(ranks, swapped, long_message_bytes, 1);
  }
  figures.insert(figures.end(), {latency, bandwidth});
}

std::string as_shell_commands(const std::vector<Figure>& figures) {
  std::ostringstream text;
  text.precision(3);
  for (const auto& [field, value] : figures) {
    std::string variable = "OSTRAKA_";
    for (const char letter : field) variable += static_cast<char>(std::toupper(letter));
    if (!value) {
      text << "# " << variable << " needs "
           << (field.ends_with("nodes") ? "ranks on two nodes\n" : "two ranks on one node\n");
    } else if (field.starts_with("latency")) {
      text << "export " << variable << '=' << *value * 1e6 << "us\n";
    } else {
      text << "export " << variable << '=' << *value / 1e9 << "GB/s\n";
    }
  }
  return text.str();
}

}  // namespace

std::string calibrate(const Options& options) {
  const Mesh world(MPI_COMM_WORLD, "-1");
  const Partners partners = find_partners(world);
  std::vector<Figure> figures;
  measure_link(partners.within_node, "within_node", figures);
  measure_link(partners.between_nodes, "between_nodes", figures);
  std::vector<int> all(world.size());
  std::iota(all.begin(), all.end(), 0);
  figures.push_back(
      {"copy_bandwidth", long_message_bytes / handover_seconds(all, all, long_message_bytes, 1)});

  if (!options.json) return as_shell_commands(figures);
  Json object;
  for (const auto& [field, value] : figures) object[field] = value ? Json(*value) : Json();
  return to_line(object);
}

}  // namespace ostraka::cli

#include <algorithm>
#include <array>
#include <ostraka/sharding/sharding.hpp>

#include "commands/commands.hpp"
#include "commands/rank_option.hpp"
#include "json.hpp"
#include "output.hpp"
#include "svg/pictures.hpp"

namespace ostraka::cli {
namespace {

constexpr int most_table_ranks = 32;
constexpr std::size_t most_table_ranges = 4;

/// Start and stop.
using Range = std::array<std::int64_t, 2>;

/// A rank's first `limit` ranges along a dim, with neighbours merged.
std::vector<Range> ranges(const Sharding& sharding, int rank, int dim, std::size_t limit) {
  std::vector<Range> merged;
  for (Run run : sharding.runs(rank, dim)) {
    if (run.stride == run.length) run = {run.start, run.length * run.count, 0, 1};
    for (std::int64_t block = 0; block < run.count; ++block) {
      const std::int64_t start = run.start + block * run.stride;
      if (merged.empty() || merged.back()[1] != start) {
        if (merged.size() == limit) return merged;
        merged.push_back({start, start});
      }
      merged.back()[1] += run.length;
    }
  }
  return merged;
}

void check_run_count(const Sharding& sharding, int first_rank, int ranks) {
  std::int64_t total = 0;
  for (int rank = first_rank; rank < first_rank + ranks && total <= max_runs; ++rank) {
    std::int64_t count = 0;
    for (int dim = 0; dim < sharding.dims(); ++dim) {
      count += std::ssize(ranges(sharding, rank, dim, max_runs + 1));
    }
    total += std::max<std::int64_t>(count, 1);
  }
  if (total <= max_runs) return;
  throw UsageError("show: there are more than 2^20 runs to print; " +
                   std::string(ranks > 1 ? "pick one rank with --rank, " : "") +
                   "use larger blocks, or draw them with --svg and without --json");
}

std::string pieces_as_json(const Sharding& sharding, int first_rank, int ranks) {
  Json pieces = Json::array();
  for (int rank = first_rank; rank < first_rank + ranks; ++rank) {
    Json runs = Json::array();
    for (int dim = 0; dim < sharding.dims(); ++dim) {
      runs.push_back(ranges(sharding, rank, dim, max_runs));
    }
    pieces.push_back({{"rank", rank},
                      {"shape", sharding.local_shape(rank)},
                      {"offset", sharding.global_offset(rank)},
                      {"runs", std::move(runs)}});
  }
  return to_line({{"mesh", to_string(sharding.mesh_shape())},
                  {"shape", sharding.global_shape()},
                  {"placements", to_string(sharding.placements())},
                  {"ranks", std::move(pieces)}});
}

std::string range_list(const Sharding& sharding, int rank, int dim) {
  const std::vector<Range> listed = ranges(sharding, rank, dim, most_table_ranges + 1);
  std::string text = listed.empty() ? "-" : "";
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (i == most_table_ranges) return text + " ...";
    if (i > 0) text += ' ';
    text += std::to_string(listed[i][0]) + ":" + std::to_string(listed[i][1]);
  }
  return text;
}

std::string pieces_as_table(const Sharding& sharding, int first_rank, int ranks) {
  const MeshShape& mesh = sharding.mesh_shape();
  std::vector<TableRow> rows{{"rank", "coordinates", "shape"}};
  for (int dim = 0; dim < sharding.dims(); ++dim) rows[0].push_back("dim " + std::to_string(dim));
  for (int rank = first_rank; rank < first_rank + ranks; ++rank) {
    std::vector<std::int64_t> coordinates(mesh.axes());
    for (int axis = 0; axis < mesh.axes(); ++axis) coordinates[axis] = mesh.coordinate(rank, axis);
    TableRow& row = rows.emplace_back(TableRow{std::to_string(rank), to_string(coordinates),
                                               to_string(sharding.local_shape(rank))});
    for (int dim = 0; dim < sharding.dims(); ++dim) row.push_back(range_list(sharding, rank, dim));
  }
  return shortened(to_string(sharding), 200) + '\n' + table(rows);
}

}  // namespace

std::string show(const Options& options) {
  const Sharding sharding(options.mesh, parse_shape(options.shape.value()), options.placements);
  const int mesh_size = sharding.mesh_shape().size();
  check_rank_option(options, mesh_size);
  const int first_rank = options.rank.value_or(0);
  const int wanted = options.rank ? 1 : mesh_size;
  const int ranks = options.json ? wanted : std::min(wanted, most_table_ranks);
  if (options.json || !options.svg) check_run_count(sharding, first_rank, ranks);

  std::string text = (options.json ? pieces_as_json : pieces_as_table)(sharding, first_rank, ranks);
  if (ranks < wanted) {
    text += "... and " + counted(wanted - ranks, "more rank") + "; see --rank and --json\n";
  }
  if (options.svg)
    write_file(*options.svg, draw_sharding(sharding, options.rank).document(), options.replace);
  return text;
}

}  // namespace ostraka::cli

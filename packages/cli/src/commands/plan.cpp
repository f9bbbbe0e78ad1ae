#include <algorithm>
#include <ostraka/comm/settings.hpp>
#include <ostraka/plan/detail/planner.hpp>

#include "commands/commands.hpp"
#include "commands/rank_option.hpp"
#include "json.hpp"
#include "output.hpp"
#include "svg/pictures.hpp"

namespace ostraka::cli {
namespace {

using detail::MoveSpec;
using detail::Step;

MoveSpec move_of(const Options& options) {
  const std::vector<std::int64_t> shape = parse_shape(options.shape.value());
  const Sharding from(options.mesh, shape, options.from);
  const Sharding to(options.to_mesh.value_or(options.mesh), shape, options.to);
  return {.from = from,
          .to = to,
          .from_ranks = detail::RankList::identity(from.mesh_shape().size()),
          .to_ranks = detail::RankList::identity(to.mesh_shape().size()),
          .model = current_settings().cost_model,
          .strategy = options.strategy};
}

Json to_json(const Cost& cost) {
  return {{"received", cost.received},
          {"max_received", cost.max_received},
          {"messages", cost.messages},
          {"seconds", cost.seconds}};
}

std::string as_json(const Cost& total, const std::vector<Step>& steps) {
  Json object = to_json(total);
  object["steps"] = Json::array();
  for (const Step& step : steps) {
    Json entry{{"kind", step.kind},
               {"axes", step.axes},
               {"from", to_string(step.from.placements())},
               {"to", to_string(step.to.placements())}};
    entry.update(to_json(step.cost));
    object["steps"].push_back(std::move(entry));
  }
  return to_line(object);
}

TableRow with_cost(TableRow row, const Cost& cost) {
  row.insert(row.end(), {with_commas(cost.received), with_commas(cost.max_received),
                         with_commas(cost.messages), duration(cost.seconds)});
  return row;
}

std::string as_table(const MoveSpec& move, const Cost& total, const std::vector<Step>& steps) {
  std::vector<TableRow> rows{
      {"step", "kind", "along", "result", "received", "most by a rank", "messages", "model time"}};
  for (const Step& step : steps) {
    const std::string along = step.axes.empty() ? "-" : axis_names(step.from, step.axes);
    rows.push_back(with_cost({std::to_string(rows.size()), step.kind, along,
                              shortened(to_string(step.to.placements()), 60)},
                             step.cost));
  }
  if (steps.size() != 1) rows.push_back(with_cost({"all", "", "", ""}, total));
  return table({{"from", shortened(to_string(move.from), 200)},
                {"to", shortened(to_string(move.to), 200)}}) +
         table(rows);
}

}  // namespace

std::string plan(const Options& options) {
  const MoveSpec move = move_of(options);
  const std::optional<int> rank = options.rank;
  check_rank_option(options, std::max(move.from_ranks.size(), move.to_ranks.size()));
  const std::vector<Step> steps = rank ? describe_steps(move, *rank) : describe_steps(move);
  const Cost total = rank ? rank_cost(move, *rank) : move_cost(move);

  if (options.svg)
    write_file(*options.svg, draw_move(move, steps, rank).document(), options.replace);
  if (options.json) return as_json(total, steps);
  if (!rank) return as_table(move, total, steps);
  const std::string text = explain(move, *rank);
  return text.ends_with('\n') ? text : text + '\n';
}

}  // namespace ostraka::cli

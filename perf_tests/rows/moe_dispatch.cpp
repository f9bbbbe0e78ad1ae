// Tokens to their experts and back. Ostraka's time includes `route`.
#include <algorithm>
#include <numeric>
#include <ostraka/moe/dispatcher.hpp>
#include <random>

#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/peers.hpp"
#include "peers/token_peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace {

constexpr int routed_experts = 16;
constexpr int routed_width = 512;

/// Top-2 choices in random order, which give every expert the same load. If `skewed`, every other
/// token's first choice is expert 0 instead. The numbers keep all sums exact.
TokenBatch draw_token_batch(int tokens, bool skewed) {
  using Floats = TokenBatch::Matrix<float>;
  const TokenBatch batch{routed_experts, TokenBatch::Matrix<int>("choices", tokens, 2),
                         Floats("weights", tokens, 2), Floats("tokens", tokens, routed_width),
                         Floats("result", tokens, routed_width)};
  std::minstd_rand random(1 + world_rank());
  std::vector<int> deck(routed_experts);
  for (int c = 0; c < 2 * tokens; ++c) {
    if (c % routed_experts == 0) {
      std::iota(deck.begin(), deck.end(), 0);
      std::shuffle(deck.begin(), deck.end(), random);
    }
    batch.choices.data()[c] = deck[c % routed_experts];
    batch.weights.data()[c] = float(1 + random() % 4) / 8;
  }
  for (int token = 0; skewed && token < tokens; token += 2) {
    if (batch.choices(token, 1) != 0) batch.choices(token, 0) = 0;
  }
  std::generate_n(batch.tokens.data(), batch.tokens.size(), [&] { return float(random() % 999); });
  return batch;
}

Check round_trip_check(const TokenBatch& batch) {
  return {[=] { std::fill_n(batch.result.data(), batch.result.size(), -1.0F); },
          [=] {
            for (std::size_t i = 0; i < batch.result.size(); ++i) {
              const std::size_t token = i / routed_width;
              const float weight = batch.weights(token, 0) + batch.weights(token, 1);
              if (batch.result.data()[i] != weight * batch.tokens.data()[i]) return false;
            }
            return true;
          }};
}

/// Returns the number of rows that this rank gets.
Index add_dispatcher(Race& race, const std::string& name, const ostraka::Mesh& mesh,
                     const TokenBatch& batch) {
  const ostraka::Dispatcher dispatcher(mesh, {.experts = routed_experts,
                                              .width = routed_width,
                                              .k = 2,
                                              .max_tokens = batch.tokens.extent(0)});
  const ostraka::Routing routing(batch.choices, batch.weights);
  ostraka::RoutedBatch routed = dispatcher.route(routing);
  const TokenBatch::Matrix<float> rows("rows", routed.rows(), routed_width);
  Check check = round_trip_check(batch);
  check.prepare = [=, clear_result = check.prepare] {
    clear_result();
    std::fill_n(rows.data(), rows.size(), -1.0F);
  };
  race.add(name, check, [=, exec = Exec()]() mutable {
    dispatcher.route(exec, routing, routed);
    dispatcher.dispatch(exec, routed, batch.tokens, rows);
    dispatcher.combine(exec, routed, rows, batch.result);
  });
  return routed.rows();
}

void run_large_batch(bool skewed, const std::string& row, const Meshes& meshes) {
  constexpr int tokens = 2048;
  const TokenBatch batch = draw_token_batch(tokens, skewed);
  Race race(10);
  const Index rows = add_dispatcher(race, "ostraka-ordinary", meshes.node, batch);
  add_dispatcher(race, "ostraka-mpi-only", meshes.mpi_only, batch);
  add_hand_written_routing(race, round_trip_check(batch), batch);
  // The results are the rows and the combined tokens; the floor counts in doubles.
  const Index doubles = (rows + tokens) * routed_width / 2;
  const Buffer copy(doubles);
  add_copy_floor(race, copy.data(), doubles);
  race.run();

  Race slow_race;
  add_dense_routing(slow_race, round_trip_check(batch), meshes.node, batch);
  slow_race.run(3);

  judge(row, race.best("ostraka-ordinary"), slow_race.best("dense"), faster(20));
  judge(row, race.best("ostraka-ordinary"), race.best("floor"), within(2));
  judge(row, race.best("ostraka-mpi-only"), race.best("mpi"), {});
  print_peers(row, race);
}

void run_tiny_batch(const std::string& row, const Meshes& meshes) {
  const TokenBatch batch = draw_token_batch(8, false);
  Race race(1000);
  add_dispatcher(race, "ostraka-ordinary", meshes.node, batch);
  add_dispatcher(race, "ostraka-mpi-only", meshes.mpi_only, batch);
  add_hand_written_routing(race, round_trip_check(batch), batch);
  race.run();
  judge(row, race.best("ostraka-ordinary"), race.best("mpi"), within(1.5));
  judge(row, race.best("ostraka-mpi-only"), race.best("mpi"), within(1.5));
}

}  // namespace

std::vector<Row> dispatch_rows() {
  return {{"dispatch-even", std::bind_front(run_large_batch, false)},
          {"dispatch-skewed", std::bind_front(run_large_batch, true)},
          {"dispatch-tiny", run_tiny_batch}};
}

}  // namespace bench

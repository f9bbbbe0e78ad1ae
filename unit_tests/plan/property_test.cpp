// Random moves, run for all ranks at once, against the serial reference.

#include <map>
#include <set>
#include <support/random_sharding.hpp>
#include <support/test.hpp>
#include <support/vectors.hpp>

#include "simulation.hpp"

using namespace ostraka;
using namespace ostraka::detail;
using namespace ostraka::test;

namespace {

/// On up to 12 ranks. One move in three is between two meshes.
MoveSpec random_move(RandomShardings& random, bool partials) {
  const int ranks = random.one_in(2) ? 4 * random.between(1, 3) : random.between(1, 12);
  const bool two_meshes = random.one_in(3);
  const MeshShape from_mesh = random.mesh(two_meshes ? random.between(1, ranks) : ranks, 4);
  const MeshShape to_mesh = two_meshes ? random.mesh(random.between(1, ranks)) : from_mesh;
  const auto shape = random.one_in(4) ? random.shape(1, 150) : random.shape(3, 9);
  const ReduceOp op = random.op();
  MoveSpec move =
      partials ? move_between(random.sharding(from_mesh, shape, op),
                              random.sharding(to_mesh, shape, random.one_in(2) ? op : random.op()))
               : move_between(random.sharding(from_mesh, shape), random.sharding(to_mesh, shape));
  if (random.one_in(2)) {
    move.from_ranks = RankList(random.rank_list(from_mesh.size(), ranks));
    move.to_ranks =
        two_meshes ? RankList(random.rank_list(to_mesh.size(), ranks)) : move.from_ranks;
  } else if (two_meshes && random.one_in(2)) {
    std::vector<int> beyond(to_mesh.size());
    std::iota(beyond.begin(), beyond.end(), from_mesh.size());
    move.to_ranks = RankList(beyond);
  }
  std::vector<int> node_of_rank(2 * static_cast<std::size_t>(ranks));
  for (int& node : node_of_rank) node = random.between(0, 2);
  if (random.one_in(2)) {
    move.nodes = random.one_in(2) ? NodeMap(node_of_rank) : NodeMap(random.between(2, 5));
  }
  move.keep_partials = !random.one_in(5);
  if (random.one_in(2)) move.max_stage_elements = random.between(1, 40);
  return move;
}

/// The communicator ranks that hold each element, by its row-major number.
std::map<std::int64_t, std::set<int>> holders(const Sharding& sharding, const RankList& ranks) {
  std::map<std::int64_t, std::set<int>> result;
  for (int position = 0; position < ranks.size(); ++position) {
    for (const auto element : reference_elements(sharding, position)) {
      result[element].insert(ranks[position]);
    }
  }
  return result;
}

}  // namespace

TEST_CASE("every strategy gives the source's value, with a new P's terms in the same places") {
  int staged = 0;
  for (int seed = 0; seed < 4000; ++seed) {
    RandomShardings random(seed);
    MoveSpec move = random_move(random, seed % 3 != 0);
    INFO("seed " << seed << ": " << move.from << " to " << move.to);
    const Outcome direct = simulate_and_verify(move);
    move.strategy = seed % 4 == 0 ? Strategy::automatic : Strategy::staged;
    move.model.message_overhead *= random.between(0, 30);
    staged += is_staged(move) ? 1 : 0;
    REQUIRE(simulate_and_verify(move).pieces == direct.pieces);
  }
  CHECK(staged > 1500);
}

TEST_CASE("trees of every shape give the source's value, on any count of ranks and any nodes") {
  for (int seed = 0; seed < 400; ++seed) {
    RandomShardings random(seed);
    const int ranks = random.between(2, 53);
    const MeshShape mesh = random.mesh(ranks, 2);
    const auto shape = random.one_in(2) ? random.shape(1, 200) : random.shape(2, 20);
    MoveSpec move = move_between(random.sharding(mesh, shape, ReduceOp::sum),
                                 random.sharding(mesh, shape, random.op()));
    std::vector<int> node_of_rank(ranks);
    for (int& node : node_of_rank) node = random.between(0, 4);
    move.nodes = random.one_in(3) ? NodeMap(node_of_rank) : NodeMap(random.between(1, 12));
    if (random.one_in(4)) move.max_stage_elements = random.between(4, 40);
    if (move.from.elements() == 0) continue;
    INFO("seed " << seed << ": " << move.from << " to " << move.to);
    const Outcome direct = simulate_and_verify(move);
    const std::vector<TreePlan> plans = tree_plans(TreeMove(move));
    for (int draw = 0; draw < 6 && !plans.empty(); ++draw) {
      const Route route(move, {}, {Leg(plans[random.between(0, plans.size() - 1)])});
      REQUIRE(simulate_and_verify(move, route).pieces == direct.pieces);
    }
  }
}

TEST_CASE("a direct plan brings what a rank lacks, from its own node if it can") {
  for (int seed = 0; seed < 2000; ++seed) {
    RandomShardings random(seed);
    const MoveSpec move = random_move(random, false);
    INFO("seed " << seed << ": " << move.from << " to " << move.to);
    auto held_by = holders(move.from, move.from_ranks);
    for (int position = 0; position < move.to_ranks.size(); ++position) {
      const int rank = move.to_ranks[position];
      const auto distance = [&](int peer) {
        return peer == rank ? 0 : move.nodes.node(peer) == move.nodes.node(rank) ? 1 : 2;
      };
      std::array<std::int64_t, 3> least{};
      for (const auto element : reference_elements(move.to, position)) {
        int nearest = 2;
        for (const int peer : held_by[element]) nearest = std::min(nearest, distance(peer));
        ++least[nearest];
      }
      std::array<std::int64_t, 3> planned{};
      for (const Round& round : make_schedule(move, rank).rounds) {
        for (const Receive& r : round.receives) planned[distance(r.peers[0])] += r.tile.elements();
      }
      REQUIRE(planned == least);
    }
  }
}

TEST_CASE("an element is reduced once, where it is needed and a term is at hand") {
  for (int seed = 0; seed < 3000; ++seed) {
    RandomShardings random(seed);
    MoveSpec move = random_move(random, true);
    move.to = random.sharding(move.to.mesh_shape(), move.to.global_shape());
    const int terms = reference_term(move.from, move.from_ranks.size() - 1) + 1;
    if (terms == 1) continue;
    INFO("seed " << seed << ": " << move.from << " to " << move.to);
    auto held_by = holders(move.from, move.from_ranks);
    std::int64_t least = 0;
    for (const auto& entry : holders(move.to, move.to_ranks)) {
      const std::set<int>& in_need = entry.second;
      const bool at_hand = std::any_of(in_need.begin(), in_need.end(), [&](int rank) {
        return held_by[entry.first].contains(rank);
      });
      least += terms - (at_hand ? 1 : 0) + std::ssize(in_need) - 1;
    }
    REQUIRE(simulate_and_verify(move).counted.received == least);
  }
}

TEST_CASE("redistribute.jsonl", "[conformance]") {
  for (const auto& line : read_vectors("redistribute.jsonl")) {
    const MeshShape mesh(line["mesh"].get<std::vector<int>>());
    const auto shape = line["shape"].get<std::vector<std::int64_t>>();
    const Sharding from(mesh, shape, line["from"].get<std::string>());
    const Sharding to(mesh, shape, line["to"].get<std::string>());
    INFO(from << " to " << to);
    const std::int64_t received = simulate_and_verify(move_between(from, to)).counted.received;
    CHECK(redistribute_cost(from, to, 8, {}, {}, Strategy::direct).received == received);
    if (line["min_received"].is_null()) {
      CHECK(received <= line["dtensor_received"].get<std::int64_t>());
    } else {
      CHECK(received == line["min_received"].get<std::int64_t>());
    }
  }
}

// The direct planner reads any `Ownership`, not only shardings.

#include <support/reference.hpp>
#include <support/test.hpp>

#include "direct.hpp"
#include "sharding_ownership.hpp"
#include "simulation.hpp"

using namespace ostraka;
using namespace ostraka::detail;

namespace {

/// On a line of ranks, each needs the same runs of a vector.
class SameRuns final : public Ownership {
 public:
  SameRuns(int ranks, std::vector<Run> runs) : ranks_(ranks), runs_(std::move(runs)) {}

  int dims() const override { return 1; }
  void find_runs(int, int, std::vector<Run>& runs) const override { runs = runs_; }
  void find_parts(int, const IndexList&, const CoordinateFilter&,
                  std::vector<int>& parts) const override {
    for (int rank = 0; rank < ranks_; ++rank) parts.push_back(rank);
  }
  std::vector<Piece> find_pieces(std::span<const std::vector<int>> parts) const override {
    std::vector<Piece> pieces(parts[0].size());
    for (int i = 0; i < std::ssize(pieces); ++i) pieces[i] = {parts[0][i], {i}};
    return pieces;
  }

 private:
  int ranks_;
  std::vector<Run> runs_;
};

}  // namespace

TEST_CASE("a target's runs may repeat an index and come in any order") {
  const MoveSpec move = test::move_on("3", {12}, "BC(0,2)", "S(0)");
  const Routing routing(move);
  const ShardingOwnership from(move.from);
  const SameRuns to(3, {{10, 2, 2, 1}, {0, 2, 3, 4}, {0, 3, 3, 1}});
  const auto round_of = [&](int rank) {
    TileFinder finder(from, to, {});
    return DirectPlanner(routing, finder, rank).rounds().at(0);
  };

  test::Indices values(13, -1);
  for (const Receive& receive : round_of(1).receives) {
    const int peer = receive.peers.at(0);
    const test::Indices held = test::reference_indices(move.from, peer, 0);
    for (const Segment& s : receive.tile.segments) {
      for (std::int64_t i = 0; i < s.length * s.count; ++i) {
        values.at(s.target_start + i / s.length * s.target_stride + i % s.length) =
            held.at(s.source_start + i / s.length * s.source_stride + i % s.length);
      }
    }
    const std::vector<Send> sends = round_of(peer).sends;
    CHECK(std::count_if(sends.begin(), sends.end(), [&](const Send& send) {
            return send.peer == 1 && send.tile == receive.tile;
          }) == (peer == 1 ? 0 : 1));
  }
  CHECK(values == test::Indices{10, 11, 0, 1, 3, 4, 6, 7, 9, 10, 0, 1, 2});
}

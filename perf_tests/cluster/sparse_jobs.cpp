#include "sparse_jobs.hpp"

#include <iostream>
#include <numeric>
#include <ostraka/ostraka.hpp>
#include <sstream>

#include "effort.hpp"
#include "simulated.hpp"

namespace simulated {
namespace {

using namespace ostraka;
using Table = ShardedView<double**, Kokkos::HostSpace>;
using Numbers = Kokkos::View<double**, Kokkos::HostSpace>;

/// Every fourth rank has no token. Each of the others has up to three, for experts far away, which
/// add their number to a token.
void dispatch_tokens(const Mesh& mesh) {
  constexpr int k = 2, width = 3;
  const int me = mesh.rank(), count = me % 4, all = mesh.size();
  const auto expert_of = [&](int token, int choice) {
    return (me + (1 + k * token + choice) * (all / 7)) % all;
  };
  const Dispatcher dispatcher(
      mesh, {.experts = all, .width = width, .k = k, .type = element_type_of<double>});
  const Kokkos::View<int**, Kokkos::HostSpace> experts("experts", count, k);
  const Numbers weights("weights", count, k), tokens("tokens", count, width);
  for (int token = 0; token < count; ++token) {
    for (int choice = 0; choice < k; ++choice) experts(token, choice) = expert_of(token, choice);
    tokens(token, 1) = me - token;
  }
  Kokkos::deep_copy(weights, 0.5);
  const RoutedBatch batch = dispatcher.route({experts, weights});
  const Numbers rows("rows", batch.rows(), width);
  dispatcher.dispatch(batch, tokens, rows);
  for (int row = 0; row < batch.rows(); ++row) rows(row, 1) += me;
  dispatcher.combine(batch, rows, tokens);
  for (int token = 0; token < count; ++token) {
    require(tokens(token, 1) == me - token + 0.5 * (expert_of(token, 0) + expert_of(token, 1)),
            "a combined token is wrong");
  }
}

/// Even tokens choose expert 0, which seats only the earliest half of them.
void gate_tokens(const Mesh& mesh) {
  const std::int64_t tokens = 3 * mesh.size() - 7;
  const Table logits("logits", mesh, {tokens, 4}, "S(0)");
  fill(logits,
       [](std::int64_t i, std::int64_t e) { return e == i % 2 * (1 + i / 2 % 3) ? 1. : 0.; });
  const Gating gating({.k = 1, .capacity_factor = 1});
  gating.forward(logits);
  const ShardedView<int**, Kokkos::HostSpace> chosen = gating.experts();
  for_each(chosen, [&](const int& expert, std::int64_t i, std::int64_t /*choice*/) {
    const bool is_seated = i / 2 < (tokens + 3) / 4;
    require(expert == (i % 2 == 1 ? 1 + i / 2 % 3 : is_seated ? 0 : -1), "a seat is wrong");
  });
}

/// Gating plans two sums of 3E + 3 and E + 1 numbers, and without a second choice runs the first.
void sum_as_gating_does(const Mesh& mesh) {
  for (const int length : {15, 5}) {
    const ShardedView<double*, Kokkos::HostSpace> terms("terms", mesh, {length}, "P"),
        totals("totals", mesh, {length}, "R");
    const Redistribution sum(terms, totals);
    if (length == 15) sum(terms, totals);
  }
}

/// Each rank reads five rows from far away, and adds them five rows on. The last pieces are empty.
void exchange_boxes(const Mesh& mesh) {
  const std::int64_t all = mesh.size(), rows = 3 * all - 7;
  const auto first_of = [&](std::int64_t rank) {
    return (rank + all / 3) % all * (rows - 9) / all;
  };
  const Table u("u", mesh, {rows, 2}, "S(0)");
  fill(u, [](std::int64_t i, std::int64_t j) { return double(2 * i + j); });
  const Numbers patch("patch", mesh.rank() % 5 == 0 ? 0 : 5, 2);
  read_boxes(u, {LocalBox(patch, {first_of(mesh.rank()), 0})});
  add_boxes(u, {LocalBox(patch, {first_of(mesh.rank()) + 5, 0})});
  for_each(u, [&](const double& value, std::int64_t i, std::int64_t j) {
    double expected = double(2 * i + j);
    for (int rank = 0; rank < all; ++rank) {
      const std::int64_t row = i - 5 - first_of(rank);
      if (rank % 5 != 0 && row >= 0 && row < 5) expected += double(2 * (i - 5) + j);
    }
    require(value == expected, "a sum of boxes is wrong");
  });
}

void adopt_pieces(const Mesh& mesh) {
  const Sharding expected(mesh.shape(), {3 * mesh.size() - 7, 2}, "S(0)");
  const Numbers mine("mine", expected.local_shape(mesh.rank())[0], 2);
  require(from_local(mine, mesh, "S(0)").sharding() == expected, "from_local is wrong");
}

void inspect_copies(const Mesh& mesh) {
  const Table u("u", mesh, {1, 2}, "R");
  u.local()(0, 1) = 7;
  check_replicas(u);
  std::ostringstream text;
  print(u, text);
  require(mesh.rank() > 0 || text.str().ends_with("[[0, 7]]\n"), "print is wrong");
}

/// The messages of a rank in one step that all ranks take together, with seven peers in a round.
std::int64_t control_messages(int ranks) {
  std::int64_t messages = 0;
  for (int span = 1; span < ranks; span *= 8) messages += std::min((ranks - 1) / span, 7);
  return messages;
}

struct SparseJob {
  const char* name;
  void (*run)(const Mesh&);
  int control_steps;
  int data_messages = 0;
  int bytes_for_rank = 0;  ///< Of the tables of experts, which are as many as the ranks.
  /// Its ordinary moves, which are not counted: the race judges those.
  void (*moves)(const Mesh&) = [](const Mesh& /*mesh*/) {};
};

Effort checked_effort(const SparseJob& job, const Mesh& mesh) {
  const auto measure = [&](void (*work)(const Mesh&)) {
    return effort_of([&] { mesh.contains_me() ? work(mesh) : void(); });
  };
  measure(job.run);  // The first run also makes the links to new peers.
  const Effort whole = measure(job.run), moves = measure(job.moves);
  const Effort own{whole.messages - moves.messages, whole.heap_bytes - moves.heap_bytes};
  const std::int64_t allowed =
      job.control_steps * control_messages(mesh.size()) + job.data_messages;
  require(own.messages > 0 && own.messages <= allowed,
          std::string(job.name) + " sends " + std::to_string(own.messages) + " messages");
  return own;
}

}  // namespace

void check_sparse_jobs() {
  std::vector<int> first(23);
  std::iota(first.begin(), first.end(), 0);
  const Mesh few(MPI_COMM_WORLD, "-1", first), all(MPI_COMM_WORLD, "-1");
  const double growth = double(control_messages(all.size())) / double(control_messages(few.size()));
  for (const SparseJob& job : {SparseJob{"the token dispatch", dispatch_tokens, 1, 12, 160},
                               SparseJob{"gating", gate_tokens, 1, 0, 0, sum_as_gating_does},
                               SparseJob{"the exchange of boxes", exchange_boxes, 4, 8},
                               SparseJob{"from_local", adopt_pieces, 4},
                               SparseJob{"checking and printing", inspect_copies, 5}}) {
    const Effort small = checked_effort(job, few), large = checked_effort(job, all);
    const std::string figures =
        std::to_string(large.messages) + " messages and took " + std::to_string(large.heap_bytes) +
        " bytes, against " + std::to_string(small.messages) + " and " +
        std::to_string(small.heap_bytes) + " on " + std::to_string(few.size()) + " ranks";
    require(double(large.heap_bytes - std::int64_t{job.bytes_for_rank} * all.size()) <=
                1.25 * growth * double(small.heap_bytes),
            std::string(job.name) + " sent " + figures);
    if (world_rank() > 0) continue;
    std::cout << job.name << " is right; the busiest rank sent " << figures << std::endl;
  }
}

}  // namespace simulated

// Slips under NCCL, where the host runs ahead of the data.
#include "nccl_helpers.hpp"

namespace ostraka::test {

TEST_CASE("no rank takes the data of other tensors, however far from it they are", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "dp=2,tp=2");
  const Exec exec;
  const auto [from, through, strategy] = GENERATE(
      table<const char*, const char*, Strategy>({{"P,P", "R,R", Strategy::automatic},
                                                 {"S(0),S(1)", "R,R", Strategy::staged},
                                                 {"P,P", "R,P", Strategy::automatic},
                                                 {"S(0),S(1)", "R,S(1)", Strategy::direct}}));
  INFO(from << " through " << through);
  const std::array<Field, 2> sources{field("pressure", mesh, from, 1),
                                     field("density", mesh, from, 2)};
  const Field middle = field("middle", mesh, through, 0), result = field("result", mesh, "R,R", 0);
  const Redistribution first(sources[0], middle, {strategy}), second(middle, result);
  const auto run = [&](const Field& source) {
    first(exec, source, middle);
    second.start(exec, middle, result).wait();
  };
  run(sources[0]);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_THAT(thrown<CommError>([&] { run(sources[world_rank() == 3 ? 1 : 0]); }),
             ContainsSubstring("other tensors"));
}

TEST_CASE("a rank hears of a slip through the stream, if no host in between can tell", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Exec exec;
  // A collective, or two moves that pass everything from rank 0 through rank 1 to rank 2.
  const auto [from, through, to] = GENERATE(table<const char*, const char*, const char*>(
      {{"P", "R", "R"}, {"S(0,sizes=[8,0,0,0])", "S(0,sizes=[0,8,0,0])", "S(0,sizes=[0,0,8,0])"}}));
  const std::array sources{field("pressure", mesh, from, 1), field("density", mesh, from, 2)};
  const Field middle = field("middle", mesh, through, 0), result = field("result", mesh, to, 0);
  const auto start = [&](const Field& source) {
    redistribute(exec, source, middle);
    return Redistribution(middle, result).start(exec, middle, result);
  };
  start(sources[0]).wait();

  // Rank 0 slips. In this order, no rank has a fingerprint that differs before it has started.
  Request request;
  for (const int rank : {2, 1, 0, 3}) {
    if (world_rank() == rank) request = start(sources[rank == 0 ? 1 : 0]);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  synchronize();
  if (world_rank() == 2) {
    CHECK_THAT(thrown<CommError>([&] { request.wait(); }),
               ContainsSubstring("from which this one's data comes"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 1) CHECK_THROWS_AS(request.wait(), CommError);
}

TEST_CASE("a wait needs no other rank's host", "[.nccl]") {
  const WithNcclDouble nccl({.timeout_seconds = 20});
  const Mesh mesh(MPI_COMM_WORLD, "dp=2,tp=2");
  const Exec exec;
  const Field terms = field("terms", mesh, "P,P", 1), total = field("total", mesh, "R,R", 0);
  const Redistribution move(terms, total, {GENERATE(Strategy::automatic, Strategy::staged)});
  move(terms, total);
  fill(total, 0);
  Request request = move.start(exec, terms, total);
  world_rank() == 0 ? request.wait() : synchronize();
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(total.local()(7, 7) == 4);
}

TEST_CASE("a mismatch that nobody waits for throws at the next move", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "2", {0, 1});
  const Exec exec;
  const Field u = field("u", mesh, "S(0)", 1), w = field("w", mesh, "S(0)", 1);
  const Field v = field("v", mesh, "S(1)", 0);
  redistribute(u, v);
  if (world_rank() == 0) redistribute(exec, u, v);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 1) {
    CHECK_THAT(thrown<CommError>([&] {
                 redistribute(exec, w, v);
                 redistribute(exec, u, v);
               }),
               ContainsSubstring("rank 0 made another call"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("streams that have their moves in different orders are found to be a cycle", "[.nccl]") {
  const WithNcclDouble nccl({.probe_seconds = 0.05});
  const bool is_connected = GENERATE(false, true);
  const char* target = GENERATE("R", "S(1)");
  std::vector<std::pair<Field, Field>> moves;
  for (int rank = 0; rank < 4; ++rank) {
    const Mesh pair(MPI_COMM_WORLD, "2", {rank, (rank + 1) % 4});
    moves.emplace_back(field("u", pair, "S(0)", 1), field("v", pair, target, 0));
    if (is_connected) redistribute(moves.back().first, moves.back().second);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_THAT(thrown<CommError>([&] {
               for (const int pair : {world_rank(), (world_rank() + 3) % 4}) {
                 redistribute(Exec(), moves[pair].first, moves[pair].second);
               }
               detail::fence_everything();
             }),
             ContainsSubstring("in a cycle"));
}

TEST_CASE("a collective that one far member makes after a move on the host is a cycle", "[.nccl]") {
  const WithNcclDouble nccl({.probe_seconds = 0.05});
  const Mesh mesh(MPI_COMM_WORLD, "x=4");
  const Mesh pair(MPI_COMM_WORLD, "2", {0, 2});
  const Field terms = field("terms", mesh, "P", 1), total = field("total", mesh, "R", 0);
  redistribute(terms, total);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_THAT(thrown<CommError>([&] {
               if (world_rank() == 2) detail::agree(pair, "a call on the host", [] {});
               redistribute(terms, total);
             }),
             ContainsSubstring("in a cycle"));
}

TEST_CASE("a cycle is found through a rank that is still connecting to one of many", "[.nccl]") {
  const WithNcclDouble nccl({.timeout_seconds = 20, .probe_seconds = 0.05});
  const Mesh mesh(MPI_COMM_WORLD, "x=4");
  const Mesh pair(MPI_COMM_WORLD, "2", {GENERATE(0, 1), 2});
  const Field root = field("root", mesh, "S(0,sizes=[8,0,0,0])", 1),
              v = field("v", mesh, "S(0)", 0);
  MPI_Barrier(MPI_COMM_WORLD);
  const std::string error = thrown<CommError>([&] {
    if (world_rank() != 2) redistribute(root, v, {Strategy::direct});
    detail::agree(pair, "a call on the host", [] {});
    detail::agree(mesh, "a call of all", [] {});
  });
  CHECK_THAT(error, ContainsSubstring("in a cycle") || ContainsSubstring("another call in this"));
}

TEST_CASE("an error on one rank reaches those whose streams wait for it", "[.nccl]") {
  const WithNcclDouble nccl({.probe_seconds = 0.05});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Field u = field("u", mesh, "S(0)", 1);
  const char* target = GENERATE("R", "S(1)");
  redistribute(u, target);
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_THAT(thrown<Error>([&] { redistribute(u, world_rank() == 3 ? "S(5)" : target); }),
             ContainsSubstring("S(5)"));
  MPI_Barrier(MPI_COMM_WORLD);  // Rank 3's next call could overtake its word of the error.
  CHECK_THROWS_AS(redistribute(u, target), CommError);
}

TEST_CASE("a request on another stream is respected, also when it was dropped", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Exec exec;
  const Field u = field("u", mesh, "S(0)", 1), v = field("v", mesh, "S(1)", 0);
  const Field sum = field("sum", mesh, "S(1)", 0);
  Request request = Redistribution(u, v).start(exec, u, v);
  if (GENERATE(false, true)) request = {};
  const OnStream other(1);
  SECTION("by a call that reads its target") { add(exec, v, 1, into(sum)); }
  SECTION("by a call that writes its source") {
    add(exec, u, 5, into(u));
    detail::fence(exec);
    add(v, 1, into(sum));
  }
  detail::fence(exec);
  CHECK(sum.local()(7, 1) == 2);
}

}  // namespace ostraka::test

#include <malloc.h>

#include "typed_helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

std::int64_t elements_received(const Mesh& mesh) {
  return sum_over_world(mesh.traffic().bytes_received) / 8;
}

struct Particle {
  std::array<char, 21> name;
};

}  // namespace

TEST_CASE("two ranks swap blocks in a transposed sharding") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  CHECK(is_numbered(redistribute(numbered_matrix(mesh, {8, 8}, "S(0),S(1)"), "S(1),S(0)")));
  CHECK(elements_received(mesh) == 32);
  CHECK(mesh.traffic().messages == (world_rank() == 1 || world_rank() == 2 ? 1 : 0));
}

TEST_CASE("turning an axis to P moves only what a later cut needs") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const auto partial =
      redistribute(numbered(HostVector<double>("u", mesh, {8}, "S(0),S(0)")), "P,S(0)");
  CHECK(elements_received(mesh) == 4);
  CHECK(is_numbered(redistribute(partial, "R,R")));
}

TEST_CASE("partial values keep their value") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostVector<int> seven("seven", mesh, {1}, "R");
  fill(seven, 7);
  CHECK(piece<int>(replicate(redistribute(seven, "P"))) == std::vector{7});
  CHECK(elements_received(mesh) <= 6);
  CHECK_THROWS_AS(redistribute(seven, "P(avg)"), ShardingError);

  const HostVector<double> terms("terms", mesh, {1}, "P");
  fill(ostraka::terms(terms), 0.3);
  CHECK(piece<double>(replicate(redistribute(terms, "P(avg)")))[0] == Approx(1.2));
  const HostVector<int> truncated("truncated", mesh, {1}, "P");
  redistribute(terms, truncated);
  CHECK(piece<int>(replicate(truncated)) == std::vector{1});
}

TEST_CASE("16-bit floats are reduced in float, and other elements are moved") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostVector<bfloat16> terms("terms", mesh, {5}, "P");
  fill(ostraka::terms(terms), world_rank() == 0 ? 256.0F : 0.75F);
  for (const bfloat16 sum : piece<bfloat16>(replicate(terms))) CHECK(float(sum) == 258);

  const HostVector<Kokkos::complex<float>> turns("turns", mesh, {2}, "P(prod)");
  fill(ostraka::terms(turns), Kokkos::complex<float>(1, 1));
  CHECK(replicate(turns).local()(1).real() == -4);
  CHECK_THROWS_AS(redistribute(turns, HostVector<float>("real", mesh, {2}, "R")), ShardingError);

  const HostVector<Particle> particles("particles", mesh, {9001}, "S(0)");
  const IndexMap map = particles.index_map();
  for (int i = 0; i < particles.local_extent(0); ++i) {
    particles.data()[i].name.fill(static_cast<char>(map.global(0, i) % 101));
  }
  const std::vector<Particle> all = piece<Particle>(replicate(particles));
  for (std::size_t i = 0; i < all.size(); ++i)
    REQUIRE(all[i].name[20] == static_cast<char>(i % 101));
  CHECK_THROWS_AS(redistribute(particles, "P"), ShardingError);
}

TEST_CASE("a move between meshes tells the target's ranks the shape") {
  const Mesh first(MPI_COMM_WORLD, "2", {0, 1});
  const Mesh second(MPI_COMM_WORLD, "3", {1, 2, 3});
  const Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace> rows(
      "rows", first.contains_me() ? 2 + 3 * world_rank() : 0, 5);
  const auto v = redistribute(numbered(from_local(rows, first, "S(0)")), second, "S(1)");
  CHECK(v.sharding().global_shape() == Indices{7, 5});
  CHECK(is_numbered(v));
  CHECK((v.local().size() == 0) == (world_rank() == 0));
}

TEST_CASE("ranks outside both meshes return at once") {
  const Mesh mesh(MPI_COMM_WORLD, "pp=2,tp=2");
  const Mesh stage = mesh.slice("pp", 1);
  const auto u = numbered_matrix(stage, {4, 4}, "S(0)");
  if (stage.contains_me()) MPI_Barrier(MPI_COMM_WORLD);
  CHECK(is_numbered(redistribute(u, "S(1)")));
  check_replicas(replicate(u));
  if (!stage.contains_me()) MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("more ranks than elements, and an extent of zero") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  CHECK(is_numbered(redistribute(numbered_matrix(mesh, {1, 2}, "S(0)"), "S(1)")));
  CHECK(redistribute(numbered_matrix(mesh, {0, 5}, "P"), "S(1)").local().size() == 0);
}

TEST_CASE("memory stays flat over 100,000 shapes") {
  const Mesh mesh = Mesh(MPI_COMM_WORLD, "x=4,y=1").along("y");
  const auto move_shapes = [&](int first, int last) {
    for (int n = first; n < last; ++n) {
      const AnyShardedView u("u", mesh, {0, n}, "S(0)", element_type_of<int>, {Space::host});
      redistribute(u, "S(1)");
    }
    return static_cast<std::int64_t>(mallinfo2().uordblks);
  };
  const std::int64_t warm = move_shapes(0, 1000);
  if (world_rank() == 0) CHECK(move_shapes(1000, 100'000) - warm < 1 << 20);
}

TEST_CASE("meshes of the same ranks in other grids never share a plan") {
  for (const char* grid : {"x=1,y=4", "y=4,x=1", "x=4,y=1", "x=2,y=2", "y=2,x=2"}) {
    const Mesh mesh(MPI_COMM_WORLD, grid);
    CHECK(is_numbered(redistribute(numbered_matrix(mesh, {6, 6}, "x:S(0)"), "y:S(1)")));
  }
}

TEST_CASE("NodeShared sources are read in place, whichever tensor each rank passes") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto shared = [&] {
    return numbered(HostMatrix<double>("w", mesh, {300, 200}, "S(0)", NodeShared{}));
  };
  const std::array sources{shared(), shared(),
                           numbered(HostMatrix<double>("w", mesh, {300, 200}, "S(0)"))};
  CHECK(is_numbered(redistribute(sources[0], "S(1)")));
  CHECK(elements_received(mesh) == 45'000);
  CHECK(is_numbered(redistribute(sources[world_rank() % 3], "S(1)")));

  // Rank 0 only starts, so the others can finish only by reading its memory themselves.
  const HostMatrix<double> whole("whole", mesh, {300, 200}, "R");
  Request request = Redistribution(sources[1], whole).start(HostExec(), sources[1], whole);
  if (world_rank() != 0) {
    while (!is_numbered(whole)) request.test();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  request.wait();
  CHECK(is_numbered(whole));
}

TEST_CASE("a persistent plan takes any Views of its form, and one request at a time") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostExec exec;
  const auto u = numbered_matrix(mesh, {40, 30}, "S(0)");
  const auto twice = numbered_matrix(mesh, {40, 30}, "S(0)", 2);
  const HostMatrix<double> v("v", mesh, {40, 30}, "S(1)");
  const HostMatrix<double, Kokkos::LayoutLeft> w("w", mesh, {40, 30}, "S(1)");
  const Redistribution move(u, v);
  move(exec, {u, twice}, {v, w});
  CHECK(is_numbered(v));
  CHECK(is_numbered(w, 2));
  CHECK(mesh.traffic().messages == 3);
  CHECK_THAT(move.explain(), ContainsSubstring("S(1)") && !ContainsSubstring("scratch"));

  Request request = move.start(exec, twice, v);
  CHECK_THAT(thrown<Error>([&] { move(exec, u, v); }), ContainsSubstring("open request"));
  request.wait(exec);
  CHECK(is_numbered(v, 2));
  CHECK_THROWS_AS(move(exec, v, u), ShardingError);
  CHECK_THROWS_AS(move(exec, {u, twice}, {v}), ShardingError);

  // The source dies with the full expression, and the dropped request is finished by the next call.
  move.start(exec, numbered_matrix(mesh, {40, 30}, "S(0)", 3), w);
  move(exec, u, v);
  CHECK(is_numbered(w, 3));
}

TEST_CASE("source and target may be the same memory") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Kokkos::View<double*, Kokkos::HostSpace> memory("memory", 200 * 50);
  using Matrix = Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;
  const auto rows = numbered(wrap(Matrix(memory.data(), 50, 200), mesh, "S(0)", {200, 200}));
  const auto columns = wrap(Matrix(memory.data(), 200, 50), mesh, "S(1)", {200, 200});
  const Redistribution move(rows, columns);
  CHECK_THAT(move.explain(), ContainsSubstring("scratch: 80000 bytes"));
  move(HostExec(), rows, columns);
  CHECK(is_numbered(columns));
  redistribute(columns, columns);
  CHECK(is_numbered(columns));
}

TEST_CASE("moves that overlap in a cycle of ranks do not block each other") {
  const WithSettings settings(
      {.shared_memory = GENERATE(SharedMemory::off, SharedMemory::automatic)});
  std::vector<HostMatrix<double>> sources;
  std::vector<HostMatrix<double>> targets;
  for (int first = 0; first < 4; ++first) {
    const Mesh pair(MPI_COMM_WORLD, "2", {first, (first + 1) % 4});
    sources.push_back(numbered_matrix(pair, {500, 500}, "S(0)"));
    targets.emplace_back("v", pair, Shape{500, 500}, "S(1)");
  }
  std::vector<Request> requests;
  for (const int i : {world_rank(), (world_rank() + 3) % 4}) {
    requests.push_back(Redistribution(sources[i], targets[i]).start(sources[i], targets[i]));
  }
  for (Request& request : requests) request.wait();
  for (const auto& target : targets) CHECK(is_numbered(target));
}

TEST_CASE("stages in a ring may each start their send before their receive") {
  const WithSettings settings(
      {.workspace_bytes = 1 << 20, .message_bytes = 16 << 10, .shared_memory = SharedMemory::off});
  const Mesh mesh(MPI_COMM_WORLD, "pp=4,tp=1");
  std::vector<HostMatrix<double, Kokkos::LayoutLeft>> targets;
  std::vector<Request> requests;
  for (const int from : {world_rank(), (world_rank() + 3) % 4}) {
    const auto source = numbered_matrix(mesh.slice("pp", from), {400, 400}, "R");
    targets.emplace_back("v", mesh.slice("pp", (from + 1) % 4), source.sharding());
    requests.push_back(Redistribution(source, targets.back()).start(source, targets.back()));
  }
  for (Request& request : requests) request.wait();
  CHECK(is_numbered(targets.back()));
}

TEST_CASE("the adjoint is the move back, and never relabels a partial gradient") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostExec exec;
  const HostMatrix<double> terms("terms", mesh, {6, 5}, "P");
  const auto rows = numbered_matrix(mesh, {6, 5}, "S(0)");
  const HostMatrix<double> whole("whole", mesh, {6, 5}, "R");
  const Redistribution gather_back = Redistribution(terms, rows).adjoint();
  CHECK(gather_back.to() == whole.sharding());
  gather_back(exec, rows, whole);
  CHECK(is_numbered(whole));

  const Redistribution slice_back = Redistribution(rows, whole).adjoint();
  slice_back(exec, numbered(terms), rows);
  CHECK(is_numbered(rows, 4));
  slice_back(exec, whole, rows);
  CHECK(is_numbered(rows));
}

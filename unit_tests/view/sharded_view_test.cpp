#include <ostraka/ops/shape_operations.hpp>
#include <sstream>
#include <support/random_sharding.hpp>

#include "typed_helpers.hpp"

using namespace ostraka;
using namespace ostraka::test;
using Kokkos::HostSpace;
using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Kokkos::LayoutStride;

namespace {

struct NumberAll {
  template <class... Index>
  KOKKOS_INLINE_FUNCTION void operator()(double& element, Index... index) const {
    element = 0;
    ((element = element * 3 + double(index)), ...);
  }
};

}  // namespace

TEST_CASE("a sharded View starts as zeros, and shares ownership like a View") {
  Kokkos::View<double**, LayoutRight, HostSpace> local;
  for (const bool node_shared : {false, true}) {
    {
      const Mesh mesh(MPI_COMM_WORLD, "2x2");
      const auto u = node_shared ? HostMatrix<double>("u", mesh, {5, 3}, "S(0),S(1)", NodeShared{})
                                 : HostMatrix<double>("u", mesh, {5, 3}, {Shard{0}, Shard{1}});
      CHECK(u.extent(0) == 5);
      CHECK(u.extent(-1) == 3);
      CHECK_THROWS_AS(u.extent(2), ShardingError);
      CHECK(is_numbered(u, 0));
      local = numbered(u).local();
      CHECK(local.data() == u.data());
      CHECK(local.use_count() == 2);
    }
    CHECK(local.label() == "u");
    CHECK(local.use_count() == 1);
    CHECK(local.extent(0) == (world_rank() < 2 ? 3 : 2));
    CHECK(local(0, 0) == std::array{0, 2, 9, 11}[world_rank()]);
  }
}

TEST_CASE("fill, for_each and index_map use global indices") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const char* placements =
      GENERATE("S(0),S(1)", "BC(1,3),SS(1,5)", "BC(0,2,first=1),S(0,balanced)");
  CHECK(is_numbered(numbered_matrix(mesh, {9, 9001}, placements)));
  CHECK(is_numbered(numbered(HostMatrix<double, LayoutLeft>("u", mesh, {9001, 7}, placements))));
  const HostMatrix<double, LayoutStride> u("u", mesh, {3, 3}, placements, Order{1, 0});
  for_each(HostExec(), u, NumberAll{});
  CHECK(is_numbered(u));
  fill(u, 2.5);
  for (const double value : piece<double>(u)) CHECK(value == 2.5);

  const auto wide = numbered_matrix(mesh, {11, 37}, placements);
  const IndexMap map = wide.index_map();
  for (const int dim : {0, 1}) {
    const Indices mine = reference_indices(wide.sharding(), mesh.rank(), dim);
    for (std::int64_t global = -1; global <= wide.extent(dim); ++global) {
      const auto found = std::find(mine.begin(), mine.end(), global);
      CHECK(map.owns(dim, global) == (found != mine.end()));
      CHECK(map.local(dim, global) == (found == mine.end() ? -1 : found - mine.begin()));
      if (found != mine.end()) CHECK(map.global(dim, found - mine.begin()) == global);
    }
  }
}

TEMPLATE_TEST_CASE("for_each gives the right indices where dims have one element", "", LayoutLeft,
                   LayoutRight, LayoutStride) {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const char* placements = GENERATE("S(0)", "S(2)", "BC(3,2)");
  for (unsigned units = 0; units < 16; ++units) {
    std::vector<std::int64_t> shape{7, 2, 3, 9};
    for (unsigned dim = 0; dim < 4; ++dim) shape[dim] = (units >> dim & 1U) != 0 ? 1 : shape[dim];
    const ShardedView<double****, TestType, HostSpace> u("u", mesh, shape, placements);
    for_each(u, [=](double& element, auto... index) {
      std::int64_t number = 0, dim = 0;
      ((number = number * shape[dim++] + index), ...);
      element += double(number);
    });
    CHECK(is_numbered(u));
  }
}

TEST_CASE("scalars and tensors of 8 dims") {
  const Mesh mesh(MPI_COMM_WORLD, "x=3", {0, 1, 2});
  const ShardedView<double, HostSpace> terms("s", mesh, {}, "P");
  fill(ostraka::terms(terms), 1.0 + world_rank());
  const auto total = redistribute(terms, "R").local();
  if (mesh.contains_me()) CHECK(total() == 6);
  if (!mesh.contains_me()) CHECK(total.data() == nullptr);

  const ShardedView<double********, LayoutLeft, HostSpace> u("u", mesh, std::vector(8, 3), "S(7)");
  for_each(u, NumberAll{});
  CHECK(is_numbered(redistribute(u, "BC(2,1)")));
  CHECK_THROWS_AS(AnyShardedView("u", mesh, std::vector(9, 1), "R", element_type_of<int>),
                  ShardingError);
}

TEST_CASE("conversions never copy, and refuse a wrong form on every rank") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView any = numbered_matrix(mesh, {3, 2}, "S(0)");
  CHECK(HostMatrix<double>(any).data() == any.data());
  CHECK(HostMatrix<const double, LayoutStride>(any).local().data() == any.data());
  CHECK(any.local<double* [2], LayoutRight, HostSpace>().data() == any.data());
  CHECK_THROWS_AS(HostMatrix<float>(any), ShardingError);
  CHECK_THROWS_AS(HostVector<double>(any), ShardingError);
  CHECK_THROWS_AS((any.local<double* [3], LayoutRight, HostSpace>()), ShardingError);
  // Pieces of one row, or none, would fit either layout.
  CHECK_THAT(thrown<ShardingError>([&] { HostMatrix<double, LayoutLeft>{any}; }),
             ContainsSubstring("'numbered'") && ContainsSubstring("LayoutRight"));
  CHECK_THROWS_AS(HostMatrix<double>("u", mesh, {3}, "R"), ShardingError);
  CHECK_THROWS_AS(HostMatrix<double>("u", mesh, {3, 3}, "R", Order{1, 0}), ShardingError);
  CHECK_THROWS_AS(Order({0, 0}), ShardingError);
  CHECK_THROWS_AS(HostMatrix<double>().local(), ShardingError);
}

TEST_CASE("results keep the memory order of their source, unless that is strided") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const ShardedView<double***, LayoutStride, HostSpace> p("p", mesh, {3, 3, 3}, "S(0),S(2)",
                                                          Order{0, 2, 1});
  for_each(p, NumberAll{});
  const auto whole = replicate(p);
  CHECK(is_numbered(whole));
  CHECK(Indices{whole.stride(0), whole.stride(1), whole.stride(2)} == Indices{9, 1, 3});

  const Kokkos::View<double***, LayoutLeft, HostSpace> parent("parent", 2, 4, 3);
  const auto strided =
      wrap(Kokkos::subview(parent, 1, Kokkos::ALL, Kokkos::ALL), mesh, "S(0),S(1)", {8, 6});
  const HostMatrix<double> rows = redistribute(numbered(strided), "S(0),S(0)");
  CHECK(is_numbered(rows));
}

TEST_CASE("wrap takes the user's memory, padding and ownership") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Kokkos::View<double**, LayoutRight, HostSpace> parent("parent", 2, 10);
  const auto columns = Kokkos::subview(parent, Kokkos::ALL, std::pair(1, 6));
  const AnyShardedView any = numbered(wrap(columns, mesh, "S(0)", {8, 5}));
  CHECK(parent(1, 1) == world_rank() * 10 + 5);
  const auto back = any.local<double**, LayoutRight, HostSpace>();
  CHECK(&back(1, 4) == &parent(1, 5));
  CHECK(back.label() == "parent");
  CHECK(is_numbered(redistribute(any, "S(1)")));

  const Kokkos::View<const double**, LayoutRight, HostSpace> constant = columns;
  const auto read_only = wrap(constant, mesh, "S(0)", {8, 5});
  CHECK(read_only.local()(1, 0) == parent(1, 1));
  CHECK(is_numbered(redistribute(read_only, "R")));
  CHECK_THROWS_AS(redistribute(any, read_only), ShardingError);
  CHECK_THROWS_AS(HostMatrix<double>(read_only), ShardingError);
  CHECK_THAT(
      thrown<ShardingError>([&] {
        wrap(columns, mesh, "S(0)", {12, 5});
      }),
      ContainsSubstring("'parent'") && ContainsSubstring("(2, 5)") && ContainsSubstring("(3, 5)"));
}

TEST_CASE("wrap tells how to take pieces that are split otherwise") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  // Split at i * 10 / 4 they are 2, 3, 2 and 3 long; S(0) has 3, 3, 3 and 1.
  const Kokkos::View<double*, HostSpace> mine("mine", 2 + mesh.rank() % 2);
  CHECK(wrap(mine, mesh, "S(0,sizes=[2,3,2,3])", {10}).data() == mine.data());
  if (mesh.rank() == 1) return;
  CHECK_THAT(thrown<ShardingError>([&] { wrap(mine, mesh, "S(0)", {10}); }),
             ContainsSubstring("from_local") && ContainsSubstring("sizes="));
}

TEST_CASE("wrap takes a pointer to a row-major piece, or to one with strides", "[wrap]") {
  // Rank 1 is outside; of the two rows, the mesh's last rank has none.
  const Mesh mesh(MPI_COMM_WORLD, "3", {3, 0, 2});
  const int rank = mesh.rank();
  const bool holds = rank == 0 || rank == 1;
  const ElementType type = element_type_of<double>;
  std::vector<double> memory(holds ? 64 : 0, -1);
  const AnyShardedView numbers = numbered_matrix(mesh, {3, 5}, "S(1)");

  const char* uneven = "S(0,sizes=[2,1,0])";
  const AnyShardedView rows = holds ? wrap(memory.data(), type, mesh, uneven, {3, 5})
                                    : wrap(nullptr, type, mesh, uneven, {3, 5});
  redistribute(numbers, rows);
  for (int i = 0; holds && i < 64; ++i)
    CHECK(memory[i] == (i < 10 - 5 * rank ? 10 * rank + i : -1));
  CHECK(rows.space() == Space::host);
  CHECK(HostMatrix<double>(rows).local().data() == memory.data());
  CHECK(view(rows, {15}).data() == memory.data());

  // The first rank's piece is column-major with gaps, and the second's has none.
  std::ranges::fill(memory, -1);
  const Indices strides = rank == 0 ? Indices{2, 7} : rank == 1 ? Indices{5, 1} : Indices{0, 0};
  const AnyShardedView strided =
      wrap(memory.data(), type, mesh, uneven, {3, 5}, {.strides = strides});
  redistribute(numbers, strided);
  CHECK(std::ranges::count_if(memory, [](double x) { return x >= 0; }) ==
        (holds ? 10 - 5 * rank : 0));
  if (holds) CHECK(memory[rank == 0 ? 2 + 3 * 7 : 3] == (rank == 0 ? 8 : 13));
  CHECK(is_numbered(redistribute(strided, "R")));
  CHECK(HostMatrix<double, LayoutStride>(strided).data() == memory.data());
  CHECK_THROWS_AS(HostMatrix<double>(strided), ShardingError);

  const double* constant = memory.data();
  const AnyShardedView read_only = wrap(constant, type, mesh, uneven, {3, 5}, {.strides = strides});
  CHECK(is_numbered(redistribute(read_only, "S(1)")));
  CHECK_THROWS_AS((HostMatrix<double, LayoutStride>(read_only)), ShardingError);
  if (mesh.contains_me()) CHECK_THROWS_AS(redistribute(numbers, read_only), ShardingError);

  double term = world_rank() + 1;
  const AnyShardedView total = wrap(&term, type, mesh, "P(sum)", {});
  CHECK(total.item() == (mesh.contains_me() ? 4 + 1 + 3 : 0));
  CHECK((total.data() != nullptr) == mesh.contains_me());
}

TEST_CASE("wrap takes a pointer to device memory", "[wrap]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Kokkos::View<double*> memory("memory", 10);
  const AnyShardedView wrapped =
      wrap(memory.data(), element_type_of<double>, mesh, "S(0)", {7, 5}, {.space = Space::device});
  redistribute(numbered_matrix(mesh, {7, 5}, "S(1)"), wrapped);
  CHECK(Kokkos::create_mirror_view_and_copy(HostSpace(), memory)(4) == 10 * mesh.rank() + 4);
  CHECK(wrapped.local<double**, LayoutRight>().data() == memory.data());
}

TEST_CASE("wrap refuses a pointer or strides that cannot be a piece", "[wrap]") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  std::vector<double> memory(16);
  const auto refusal = [&](void* data, const Indices& strides, ElementType type = {}) {
    return thrown<ShardingError>([&] {
      wrap(data, type, mesh, "S(0)", {8, 3}, {.strides = strides});
    });
  };
  void* const odd = reinterpret_cast<char*>(memory.data()) + 4;
  CHECK_THAT(refusal(nullptr, {}), ContainsSubstring("null") && ContainsSubstring("(2, 3)"));
  CHECK_THAT(refusal(odd, {}), ContainsSubstring("aligned to the 8 bytes"));
  CHECK(refusal(odd, {}, element_type_of<std::complex<float>>) == "nothing was thrown");
  CHECK_THAT(refusal(odd, {}, {ElementKind::float64, 4}), ContainsSubstring("element_type_of"));
  CHECK_THAT(refusal(memory.data(), {1}), ContainsSubstring("needs 2 strides"));
  CHECK_THAT(refusal(memory.data(), {3, -1}), ContainsSubstring("negative"));
  CHECK_THAT(refusal(memory.data(), {INT64_MAX, 1}), ContainsSubstring("2^62"));
  for (const Indices& strides : {Indices{2, 1}, {1, 1}, {0, 1}, {3, 0}, {4, 2}}) {
    CHECK_THAT(refusal(memory.data(), strides), ContainsSubstring("overlap"));
  }
  for (const Indices& strides : {Indices{3, 1}, {1, 2}, {5, 2}}) {
    CHECK(refusal(memory.data(), strides) == "nothing was thrown");
  }
}

TEST_CASE("from_local finds the shape of uneven pieces") {
  using Piece = Kokkos::View<double**, LayoutRight, HostSpace>;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const int rank = world_rank();
  const auto rows = from_local(Piece("rows", rank == 3 ? 1 : 3, 2), mesh, "S(0)");
  CHECK(rows.sharding() == Sharding("4", {10, 2}, "S(0)"));
  CHECK_THAT(
      thrown<ShardingError>([&] { from_local(Piece("rows", 3, rank == 2 ? 3 : 2), mesh, "S(0)"); }),
      ContainsSubstring("rank 2"));
  CHECK_THROWS_AS(from_local(Piece("rows", 3, 2), mesh, rank == 1 ? "S(" : "S(0)"), ParseError);

  const auto widths = numbered(from_local(Piece("widths", 3, rank + 2), mesh, "S(1)"));
  CHECK(widths.sharding().global_offset(rank)[1] == std::array{0, 2, 5, 9}[rank]);
  CHECK(is_numbered(redistribute(widths, "S(0)")));
}

TEST_CASE("from_local gives or refuses what all the pieces' shapes do", "[property]") {
  for (int seed = test_seed(); seed < test_seed() + test_rounds(150); ++seed) {
    RandomShardings random(seed);
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(world_size()));
    const Sharding given =
        random.sharding(mesh.shape(), {random.between(0, 20), random.between(1, 9)});
    std::vector<Indices> shapes(mesh.size());
    for (int rank = 0; rank < mesh.size(); ++rank) shapes[rank] = given.local_shape(rank);
    if (random.one_in(4)) ++shapes[random.between(0, mesh.size() - 1)][random.between(0, 1)];
    std::vector<Placement> placements = given.placements();
    for (Placement& one : placements) {
      if (one.is_cut() && !random.one_in(3)) one = Shard(one.dim());
    }
    const PlacementSpec spec = random.one_in(8) ? PlacementSpec(given) : PlacementSpec(placements);
    INFO(given << " as " << placements);
    const Indices& own = shapes[mesh.rank()];
    const Kokkos::View<double**, HostSpace> piece("piece", own[0], own[1]);
    Sharding expected, found;
    const std::string fault =
        thrown<ShardingError>([&] { expected = sharding_from_pieces(mesh.shape(), spec, shapes); });
    CHECK(thrown<ShardingError>([&] {
            found = from_local(piece, mesh, spec).sharding();
          }).ends_with(fault));
    CHECK(found == expected);
  }
}

TEST_CASE("distribute and gather go through one rank") {
  const Mesh mesh(MPI_COMM_WORLD, "x=3", {3, 0, 2});
  Kokkos::View<double**, LayoutLeft, HostSpace> whole;
  if (mesh.rank() == 1) whole = decltype(whole)("whole", 5, 4);
  for (std::size_t i = 0; i < whole.size(); ++i) whole(i / 4, i % 4) = double(i);
  const auto u = distribute(whole, mesh, "BC(0,2)", 1);
  CHECK(is_numbered(u));

  const auto back = gather(u, 2);
  CHECK(back.size() == (mesh.rank() == 2 ? 20 : 0));
  for (std::size_t i = 0; i < back.size(); ++i) CHECK(back(i / 4, i % 4) == double(i));
  CHECK_THROWS_AS(gather(u, 3), ShardingError);
}

TEST_CASE("printing shows a piece, or the whole tensor once") {
  const Mesh mesh(MPI_COMM_WORLD, "x=2,y=2");
  std::ostringstream text;
  text << numbered_matrix(mesh, {3, 2}, "S(0),R", 0.5);
  CHECK_THAT(text.str(), ContainsSubstring("'numbered', f64 (3, 2) as S(0),R on mesh x=2,y=2"));
  CHECK_THAT(text.str(),
             ContainsSubstring(world_rank() < 2 ? "[[0, 0.5],\n [1, 1.5]]" : "[[2, 2.5]]"));

  std::string printed;
  const LogSink earlier = set_log_sink([&](LogLevel, std::string_view line) { printed += line; });
  print(numbered(HostVector<double>("long", mesh, {5000}, "BC(0,2),P")));
  set_log_sink(earlier);
  CHECK(printed == (world_rank() > 0 ? ""
                                     : "'long', f64 (5000) as BC(0,2),P(sum) on mesh x=2,y=2\n"
                                       "[0, 2, 4, ..., 9994, 9996, 9998]"));
}

TEST_CASE("check_replicas finds the copy that differs") {
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  const auto u = numbered(HostMatrix<double, LayoutLeft>("u", mesh, {5, 4}, "R,S(1)"));
  CHECK_NOTHROW(check_replicas(u));
  if (world_rank() == 3) u.local()(4, 1) += 1;
  CHECK_THAT(thrown<ShardingError>([&] { check_replicas(u); }),
             ContainsSubstring("rank 3 differs from rank 1"));
}

#include <ostraka/ostraka.hpp>
#include <support/random_sharding.hpp>
#include <support/test.hpp>
#include <support/world.hpp>
#ifdef HAVE_NCCL_DOUBLE
#include "with_nccl_double.hpp"
#endif

namespace ostraka::test {

struct Marker {
  std::int16_t source, number, check;
};

struct NoteOwners {
  KOKKOS_FUNCTION int operator()(std::int64_t i, std::int64_t j) const { return owners(i, j); }
  OwnerMap owners;
};

namespace {

template <class View, class Value>
View filled(const View& view, const Value& value) {
  const auto host = Kokkos::create_mirror_view(view);
  for (int row = 0; row < view.extent_int(0); ++row) value(host, row);
  Kokkos::deep_copy(view, host);
  return view;
}

/// Every rank draws all ranks' owners.
void check_random_migration(RandomShardings& random, const Migration& migration, const Mesh& mesh) {
  const int favourite = random.between(0, mesh.size() - 1), spare = random.between(0, 2);
  std::vector<std::vector<int>> all(mesh.size());
  std::vector<std::pair<int, int>> expected;
  for (int source = 0; source < mesh.size(); ++source) {
    all[source].resize(random.one_in(4) ? 0 : random.between(1, random.one_in(4) ? 5000 : 40));
    const bool mostly_stay = random.one_in(2);
    for (int row = 0; row < std::ssize(all[source]); ++row) {
      all[source][row] = mostly_stay && !random.one_in(10) ? source
                         : random.one_in(3)                ? favourite
                                                           : random.between(0, mesh.size() - 1);
      if (all[source][row] == mesh.rank()) expected.emplace_back(source, row);
    }
  }
  const int me = mesh.rank(), count = me < 0 ? 0 : int(all[me].size());
  const auto owners = filled(Kokkos::View<std::int64_t*>("owners", count),
                             [&](auto& own, int row) { own(row) = all[me][row]; });
  const auto markers =
      filled(Kokkos::View<Marker*>("markers", count + spare), [&](auto& own, int row) {
        own(row) = {std::int16_t(me), std::int16_t(row), std::int16_t(me - row)};
      });
  const auto places = filled(Kokkos::View<double* [3], Kokkos::LayoutLeft>("places", count),
                             [&](auto& own, int row) {
                               for (int k = 0; k < 3; ++k) own(row, k) = me + 0.25 * k + 100 * row;
                             });

  const Kokkos::DefaultExecutionSpace exec;
  migration.route(exec, owners);
  REQUIRE(migration.rows() == std::ssize(expected));
  const Kokkos::View<Marker*> new_markers("new_markers", migration.rows() + spare);
  const Kokkos::View<double**, Kokkos::LayoutRight> new_places("new_places", migration.rows(), 3);
  migration(exec, {markers, places}, {new_markers, new_places});
  detail::fence(exec);
  const auto got = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), new_markers);
  const auto got_places = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), new_places);
  int wrong = 0;
  for (int k = 0; k < std::ssize(expected); ++k) {
    const auto [source, row] = expected[k];
    wrong += got(k).source != source || got(k).number != row || got(k).check != source - row;
    for (int j = 0; j < 3; ++j) wrong += got_places(k, j) != source + 0.25 * j + 100 * row;
  }
  for (int k = 0; k < spare; ++k) wrong += got(migration.rows() + k).number != 0;
  CHECK(wrong == 0);
}

void check_random_migrations(RandomShardings& random) {
  const int members = random.between(std::max(1, world_size() - 1), world_size());
  const Mesh mesh(MPI_COMM_WORLD, random.mesh(members), random.rank_list(members, world_size()));
  const Migration migration(mesh);
  for (int step = 0; step < 3; ++step) check_random_migration(random, migration, mesh);
}

}  // namespace

TEST_CASE("rows arrive by source, and then in order", "[property]") {
  RandomShardings random(test_seed());
  for (int round = 0; round < test_rounds(12); ++round) {
    const WithSettings settings(
        {.workspace_bytes = round % 3 == 0 ? 16 << 10 : 64 << 20,
         .force_device_path = round % 2 == 0 ? DevicePath::none : DevicePath::both});
    check_random_migrations(random);
  }
}

#ifdef HAVE_NCCL_DOUBLE
TEST_CASE("so they do on streams", "[nccl]") {
  RandomShardings random(test_seed());
  for (int round = 0; round < test_rounds(4); ++round) {
    const WithNcclDouble device;
    check_random_migrations(random);
  }
}
#endif

TEST_CASE("many rows, of which most stay, arrive whole") {
  using Row = std::array<std::int32_t, 5>;
  constexpr int count = 500'000;
  const Mesh mesh(MPI_COMM_WORLD, "2", {0, 3});
  if (!mesh.contains_me()) return;
  const Kokkos::View<int*, Kokkos::HostSpace> owners("owners", count);
  const Kokkos::View<Row*, Kokkos::HostSpace> from("from", count), to("to", count);
  const auto owner = [](int source, int row) { return row % 11 == 3 ? 1 - source : source; };
  const auto contents = [](int source, int row) { return Row{source, row, 7, -row, row + 1}; };
  for (int row = 0; row < count; ++row) {
    owners(row) = owner(mesh.rank(), row);
    from(row) = contents(mesh.rank(), row);
  }
  const Migration migration(mesh);
  migration.route(owners);
  migration({from}, {to});
  int next = 0, wrong = 0;
  for (int k = 0; k < 2 * count; ++k) {
    if (owner(k / count, k % count) == mesh.rank())
      wrong += to(next++) != contents(k / count, k % count);
  }
  CHECK(wrong == 0);
  CHECK(next == migration.rows());
}

TEST_CASE("a bad destination is an error on every rank, and the last routing stays") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Migration migration(mesh);
  const Kokkos::View<int*, Kokkos::HostSpace> owners("owners", 2), from("from", 2), to("to", 2);
  CHECK_THAT(thrown<Error>([&] { migration({from}, {to}); }), ContainsSubstring("route first"));
  owners(0) = owners(1) = (mesh.rank() + 1) % 4;
  from(1) = mesh.rank();
  migration.route(owners);
  for (const int stray : {-1, 4}) {
    if (mesh.rank() == 2) owners(1) = stray;
    CHECK_THAT(thrown<ShardingError>([&] { migration.route(owners); }),
               ContainsSubstring("row 1 at position 2"));
  }
  const auto refused = [&](const Rows& target) {
    return thrown<ShardingError>([&] { migration({from}, {target}); });
  };
  CHECK_THAT(refused(from), ContainsSubstring("overlaps"));
  CHECK_THAT(refused(Kokkos::subview(to, std::pair(0, 1))), ContainsSubstring("2 rows arrive"));
  CHECK_THAT(refused(Kokkos::View<float*, Kokkos::HostSpace>("floats", 2)),
             ContainsSubstring("one element type"));

  const std::int64_t before = mesh.traffic().bytes_received;
  migration({from}, {to});
  CHECK(mesh.traffic().bytes_received - before == 8);
  CHECK(to(1) == (mesh.rank() + 3) % 4);
}

TEST_CASE("kernels can ask who owns an index", "[property]") {
  RandomShardings random(test_seed());
  for (int round = 0; round < test_rounds(20); ++round) {
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(world_size()));
    const std::int64_t rows = random.between(1, 14), columns = random.between(1, 14);
    const Sharding sharding = random.sharding(mesh.shape(), {rows, columns});
    const ShardedView<int**> found("found", mesh, {rows + 1, columns}, "R");
    fill(found, NoteOwners{ShardedView<float**>("u", mesh, {rows, columns}, sharding).owner_map()});
    const auto owners = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), found.local());
    int wrong = owners(rows, 0) != -1;
    for (std::int64_t k = 0; k < rows * columns; ++k) {
      const int owner = owners(k / columns, k % columns);
      wrong += std::ranges::count(reference_elements(sharding, owner), k) != 1;
      for (int axis = 0; axis < mesh.shape().axes(); ++axis)
        wrong += sharding.placements()[axis].is_replicate() &&
                 mesh.shape().coordinate(owner, axis) != mesh.coordinate(axis);
    }
    INFO(sharding);
    CHECK(wrong == 0);
  }
}

}  // namespace ostraka::test

// A tenth of each rank's particles leave, for its neighbours in a periodic grid or for any rank.
#include <array>
#include <ostraka/view/migration.hpp>
#include <random>

#include "peers/hand_written_migration.hpp"
#include "race.hpp"

namespace simulated {
namespace {

Contest migration(int count, bool goes_anywhere) {
  using Particles = Kokkos::View<bench::Particle*, Kokkos::HostSpace>;
  std::array<int, 3> sizes{};
  MPI_Dims_create(world_size(), 3, sizes.data());
  const ostraka::Mesh mesh(MPI_COMM_WORLD, sizes);
  const Kokkos::View<int*, Kokkos::HostSpace> owners("owners", count);
  const Particles from("from", count), ours("ours", 2 * count), theirs("theirs", 2 * count);
  std::mt19937 random(mesh.rank());
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  for (int i = 0; i < count; ++i) {
    from(i).id = std::int64_t{mesh.rank()} * count + i;
    for (int axis = 0; axis < 3; ++axis) {
      const int step = i % 10 != 0     ? 0
                       : goes_anywhere ? below(sizes[axis])
                                       : sizes[axis] + below(3) - 1;
      owners(i) = owners(i) * sizes[axis] + (mesh.coordinate(axis) + step) % sizes[axis];
    }
  }
  const auto peer = std::make_shared<bench::HandWrittenMigration>();
  return {[=, migrate = ostraka::Migration(mesh)] {
            migrate.route(owners);
            migrate({from}, {ours});
          },
          [=] { (*peer)(owners.data(), count, from.data(), theirs.data()); },
          [=] { return std::equal(ours.data(), ours.data() + ours.size(), theirs.data()); }};
}

}  // namespace

Rows particle_rows() {
  return {{"migrate", [](int count) { return migration(count, false); }},
          {"migrate-anywhere", [](int count) { return migration(count, true); }}};
}

}  // namespace simulated

// On two hosts with two ranks each, the network card shows which way the bytes went.
#include <fstream>

#include "numbered_bytes.hpp"

namespace ostraka::test {
namespace {

/// What the two hosts together have received.
std::int64_t bytes_on_the_wire() {
  MPI_Barrier(MPI_COMM_WORLD);
  std::int64_t bytes = 0;
  REQUIRE(std::ifstream("/sys/class/net/eth0/statistics/rx_bytes") >> bytes);
  return sum_over_world(world_rank() % 2 == 0 ? bytes : 0);
}

}  // namespace

TEST_CASE("only what another host lacks crosses the network, once", "[.network]") {
  const Mesh mesh(MPI_COMM_WORLD, "host=2,core=2");
  constexpr std::int64_t rows = 4001, columns = 3001, total = rows * columns;
  const auto [from, to, crossing] = GENERATE_COPY(table<std::string, std::string, std::int64_t>({
      {"S(0),S(0)", "S(0),S(1)", 0},
      {"S(0),S(0)", "S(1),S(1)", total / 2},
      {"R,S(0)", "S(1),S(1)", 0},  // each host has a copy
      {"S(0),S(1)", "R,S(1)", total},
  }));
  const bool node_shared = GENERATE(false, true);
  INFO(from << " to " << to);
  const Bytes source = numbered_bytes(mesh, {rows, columns}, from, node_shared);

  const std::int64_t before = bytes_on_the_wire();
  const Bytes target = redistribute(source, to);
  const std::int64_t counted = bytes_on_the_wire() - before;
  CHECK(count_misnumbered(target) == 0);
  CHECK(counted >= crossing - rows - columns);  // the halves are uneven
  CHECK(counted <= crossing + total / 20);      // for headers
  CHECK_THAT(Redistribution(source, target).explain(), ContainsSubstring("shared memory"));
}

}  // namespace ostraka::test

// One message of more than 2^31 elements. It takes about 5 GiB of memory in all.
#include "numbered_bytes.hpp"

namespace ostraka::test {

TEST_CASE("a move of more than 2^31 bytes and elements", "[.large]") {
  struct Case {
    std::int64_t rows, columns;
    SharedMemory path;
    bool node_shared;
    Order target_order;
  };
  constexpr std::int64_t long_row = (std::int64_t{1} << 31) + 4099;
  const Case cases[] = {{1, long_row, SharedMemory::off, false, Order::right(2)},
                        {1, long_row, SharedMemory::automatic, true, Order::right(2)},
                        {46'349, 46'351, SharedMemory::automatic, false, Order::left(2)}};
  for (const auto& [rows, columns, path, node_shared, target_order] : cases) {
    const WithSettings settings({.shared_memory = path});
    const Mesh mesh(MPI_COMM_WORLD, "2");
    // Rank 0 starts with all of it, and keeps three columns.
    const Bytes source = numbered_bytes(mesh, {rows, columns},
                                        "S(0,sizes=[" + std::to_string(rows) + ",0])", node_shared);
    const Bytes target("target", mesh, {rows, columns}, {Shard{1, {3, columns - 3}}}, target_order);
    redistribute(source, target);
    CHECK(count_misnumbered(target) == 0);
    const std::int64_t received = sum_over_world(mesh.traffic().bytes_received);
    CHECK(received == rows * (columns - 3));
    CHECK(received > std::int64_t{1} << 31);
  }
}

}  // namespace ostraka::test

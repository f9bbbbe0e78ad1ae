// How many calls NCCL gets, which must not grow with the mesh.
#include "typed_helpers.hpp"
#include "with_nccl_double.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

nccl_double::Counts calls_of(const AnyShardedView& source, const AnyShardedView& target) {
  nccl_double::Counts& counts = nccl_double::Device::instance().counts;
  counts = {};
  redistribute(source, target);
  return counts;
}

/// The first so many ranks, as `dp` by `tp`.
Mesh grid_of(int dp, int tp) {
  std::vector<int> ranks(static_cast<std::size_t>(dp) * tp);
  std::iota(ranks.begin(), ranks.end(), 0);
  return {MPI_COMM_WORLD, std::to_string(dp) + "x" + std::to_string(tp), ranks};
}

}  // namespace

TEST_CASE("16 MiB along an axis of 2 takes the same few groups on any mesh", "[.nccl-scale]") {
  const WithNcclDouble nccl({.ranks_per_node = 4});
  const int dp = GENERATE(1, 8);
  const Mesh mesh = grid_of(dp, 2);
  const int once = mesh.contains_me() ? 1 : 0;

  // NCCL would round these at each step, so Ostraka adds them itself.
  const HostMatrix<bfloat16> terms("terms", mesh, {dp, 8 << 20}, "S(0),P");
  const HostMatrix<bfloat16> total("total", mesh, {dp, 8 << 20}, "S(0),R");
  fill(ostraka::terms(terms), 1.5F);
  CHECK(calls_of(terms, total).groups <= 4 * once);
  if (mesh.contains_me()) CHECK(float(total.local()(0, (8 << 20) - 1)) == 3);

  const HostMatrix<double> rows("rows", mesh, {2048, 2048}, "R,S(0)");
  const HostMatrix<double> columns("columns", mesh, {2048, 2048}, "R,S(1)");
  CHECK(calls_of(rows, columns).groups == once);
}

TEST_CASE("a workspace with room for a few elements serves a mesh of any size", "[.nccl-scale]") {
  const WithNcclDouble nccl({.workspace_bytes = 4096});
  struct Record {
    std::array<double, 16> numbers;  // Four of these fill a lane.
  };
  const Mesh mesh = grid_of(8, 2);
  // A collective, bands of ranks that are two apart, and a group too large for a collective.
  const char* to = GENERATE("S(0),R", "S(1),SS(1,2)", "R,S(1)", "R,R");
  const HostMatrix<Record> source("source", mesh, {16, 32}, "S(0),S(1)");
  fill(source, [](std::int64_t i, std::int64_t j) { return Record{{double(32 * i + j)}}; });
  const HostMatrix<Record> target = redistribute(source, to, {Strategy::direct});
  std::atomic<int> wrong = 0;
  for_each(target, [&](const Record& record, std::int64_t i, std::int64_t j) {
    if (record.numbers[0] != double(32 * i + j)) ++wrong;
  });
  CHECK(wrong == 0);
}

TEST_CASE("a halo exchange is one group, however far apart its ranks are", "[.nccl-scale]") {
  const WithNcclDouble nccl({.cost_model = free_messages});
  const HaloView<double**, Kokkos::HostSpace> u("u", grid_of(4, 4), {16, 16}, "S(0),S(1)",
                                                {.widths = {1}, .periodic = {true}});
  HaloExchange{u}(u);
  CHECK(nccl_double::Device::instance().counts.groups == 1);
}

TEST_CASE("a contiguous collective goes in one call", "[.nccl]") {
  const WithNcclDouble nccl({.workspace_bytes = 4096});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  std::string from, to;
  bool is_left = false, is_contiguous = false;
  std::tie(from, to, is_left, is_contiguous) =
      GENERATE(table<std::string, const char*, bool, bool>({{"P", "R", false, true},
                                                            {"P(avg)", "R", true, true},
                                                            {"S(0)", "R", false, true},
                                                            {"S(1)", "R", true, true},
                                                            {"P", "S(0)", false, true},
                                                            {"P(avg)", "S(1)", true, true},
                                                            {"S(1)", "R", false, false},
                                                            {"P", "S(0)", true, false}}));
  INFO(from << " to " << to << (is_left ? ", LayoutLeft" : ""));
  const auto check = [&]<class Layout>(Layout /*layout*/) {
    const auto source = numbered(HostMatrix<double, Layout>("u", mesh, {64, 48}, from));
    const HostMatrix<double, Layout> target("v", mesh, {64, 48}, to);
    const nccl_double::Counts calls = calls_of(source, target);
    CHECK((calls.groups == 1) == is_contiguous);
    CHECK(calls.collectives == calls.groups);
    CHECK(is_numbered(target, from == "P" ? 4 : 1));
  };
  is_left ? check(Kokkos::LayoutLeft()) : check(Kokkos::LayoutRight());
}

TEST_CASE("so does that of a vector, although one rank's has a stride", "[.nccl]") {
  const WithNcclDouble nccl({.workspace_bytes = 4096});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const TensorForm form{.padding = world_rank() == 1 ? 2 : 0};
  const TestTensor source(mesh, {"4", {1000}, GENERATE("P", "S(0)")}, form);
  const TestTensor target(mesh, {"4", {1000}, "R"}, form);
  const auto pieces = pieces_of(source.view().sharding(), [](std::int64_t element, int term) {
    return static_cast<double>(element + term);
  });
  source.write(pieces[mesh.rank()]);
  CHECK(calls_of(source.view(), target.view()).groups == 1);
  CHECK(count_wrong(target, reference_value(source.view().sharding(), pieces)) == 0);
  CHECK(target.padding_is_intact());
}

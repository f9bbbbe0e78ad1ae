// The NCCL transport against its double, with host memory on the device's path.
#include "random_moves.hpp"
#include "typed_helpers.hpp"
#include "with_nccl_double.hpp"

using namespace ostraka;
using namespace ostraka::test;
using nccl_double::Device;

TEST_CASE("random moves over NCCL equal the serial reference", "[.nccl][.nccl-property]") {
  const WithNcclDouble nccl;
  constexpr auto both = DevicePath::both;
  check_random_moves({{"default", {.force_device_path = both}},
                      {"small messages and early probes",
                       {.message_bytes = 3000, .probe_seconds = 1e-4, .force_device_path = both}},
                      {"little workspace", {.workspace_bytes = 16384, .force_device_path = both}},
                      {"device to host", {.force_device_path = DevicePath::source}}},
                     synchronize);
  CHECK(Device::instance().misuse.empty());
  CHECK(sum_over_world(Device::instance().counts.messages) > 0);
}

TEST_CASE("the redistribution vectors hold over NCCL", "[.nccl-conformance]") {
  const WithNcclDouble nccl;
  check_redistribution_vectors();
  CHECK(sum_over_world(Device::instance().counts.collectives) > 0);
}

TEST_CASE("plans that are collectives call NCCL's own", "[.nccl]") {
  const WithNcclDouble nccl({.message_bytes = GENERATE(0, 200)});
  const auto [from, to, native] =
      GENERATE(table<const char*, const char*, bool>({{"S(0),S(1)", "R,R", true},
                                                      {"R,BC(1,2)", "R,R", true},
                                                      {"P,S(0)", "P,R", true},
                                                      {"P,S(0)", "S(1),S(0)", true},
                                                      {"P,R", "S(1),R", false},
                                                      {"P(max),P(max)", "S(0),SS(0,2)", false},
                                                      {"P(avg),P", "S(0),SS(0,2)", true},
                                                      {"S(1),P(avg)", "S(1),R", true},
                                                      {"P(prod),P(prod)", "R,R", true},
                                                      {"S(0),S(0)", "R,S(0)", false},
                                                      {"R,S(0,sizes=[5,11])", "R,R", false}}));
  INFO(from << " to " << to);
  const Mesh mesh(MPI_COMM_WORLD, "2x2", {2, 0, 3, 1});
  const TestTensor source(mesh, {"2x2", {16, 12}, from}, {.order = Order::left(2)});
  // A P that is narrowed is reduced first, which is no one collective.
  const Sharding wanted("2x2", {16, 12}, to);
  const TestTensor target(
      mesh, wanted, {wanted.has_partial() ? element_type_of<double> : element_type_of<float>});
  const auto pieces = pieces_of(source.view().sharding(), [](std::int64_t element, int term) {
    return static_cast<double>((element + 3 * term) % 17);
  });
  source.write(pieces[mesh.rank()]);
  redistribute(source.view(), target.view());
  CHECK(count_wrong(target, reference_value(source.view().sharding(), pieces)) == 0);
  CHECK((Device::instance().counts.collectives > 0) == native);
  CHECK((sum_over_world(Device::instance().counts.messages) == 0) == native);
}

TEST_CASE("every element type crosses NCCL", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostVector<Kokkos::complex<double>> waves("waves", mesh, {8}, "P");
  fill(ostraka::terms(waves), Kokkos::complex<double>(1, world_rank()));
  CHECK(replicate(waves).local()(7) == Kokkos::complex<double>(4, 6));
  const HostVector<bfloat16> terms("terms", mesh, {8}, "P");
  fill(ostraka::terms(terms), world_rank() == 3 ? 256.0F : 0.75F);
  CHECK(float(replicate(terms).local()(0)) == 258);
  const HostVector<bool> flags("flags", mesh, {4}, "S(0)");
  fill(flags, world_rank() == 2);
  CHECK(piece<bool>(replicate(flags)) == std::vector{false, false, true, false});
  const HostVector<std::int16_t> shorts("shorts", mesh, {3}, "S(0)");
  fill(shorts, -world_rank());
  CHECK(piece<std::int16_t>(replicate(shorts)) == std::vector<std::int16_t>{0, -1, -2});
}

TEST_CASE("a move on an instance never waits for the device", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostExec exec;
  const auto u = numbered_matrix(mesh, {8, 8}, "S(0)");
  const HostMatrix<double> v("v", mesh, {8, 8}, "S(1)");
  const Redistribution move(u, v);
  CHECK_THAT(move.explain(), ContainsSubstring("NCCL 2.22.0, sends and receives"));
  // NCCL connects to a peer when it is first used.
  move(u, v);
  fill(v, 0);
  if (world_rank() != 0) MPI_Barrier(MPI_COMM_WORLD);
  move(exec, u, v);
  move.start(exec, u, v).wait(exec);
  if (world_rank() == 0) {
    CHECK(!is_numbered(v));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  move.start(exec, u, v).wait();
  CHECK(is_numbered(v));
}

TEST_CASE("moves on different streams take turns with the workspace", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const HostExec exec;
  const std::array sources{numbered_matrix(mesh, {8, 8}, "S(0)"),
                           numbered_matrix(mesh, {8, 8}, "S(0)", 2)};
  const std::array targets{HostMatrix<double>("v", mesh, {8, 8}, "S(1)"),
                           HostMatrix<double>("v", mesh, {8, 8}, "S(1)")};
  // More than the host may be ahead by.
  for (int i = 0; i < 300; ++i) {
    const OnStream stream(i % 2);
    redistribute(exec, sources[i % 2], targets[i % 2]);
  }
  detail::fence_everything();
  CHECK((is_numbered(targets[0]) && is_numbered(targets[1], 2)));
  CHECK(Device::instance().counts.blind_waits == 0);
}

TEST_CASE("einsum streams its panels over NCCL", "[.nccl]") {
  const WithNcclDouble nccl({.workspace_bytes = 16384});
  const Mesh mesh(MPI_COMM_WORLD, "2x2");
  constexpr int n = 48;
  const auto a = numbered_matrix(mesh, {n, n}, "S(0),S(1)");
  const HostMatrix<double> ones("ones", mesh, {n, n}, "S(0),S(1)");
  const HostMatrix<double> row_sums("row sums", mesh, {n, n}, "S(0),S(1)");
  fill(ones, 1);
  einsum("ik,kj->ij", a, ones, into(row_sums));
  CHECK(Device::instance().counts.messages > 4);
  const auto whole = replicate(row_sums).local();
  for (int i = 0; i < n; ++i) CHECK(whole(i, n - 1 - i) == i * n * n + n * (n - 1) / 2.0);
}

TEST_CASE("an asynchronous error becomes a CommError", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto u = numbered_matrix(mesh, {8, 8}, "S(0)");
  const HostMatrix<double> v("v", mesh, {8, 8}, "S(1)");
  const Redistribution move(u, v);
  Request request = move.start(HostExec(), u, v);
  Device::instance().fail(ncclRemoteError, "the link is down");
  CHECK_THAT(thrown<CommError>([&] { request.wait(); }),
             ContainsSubstring("'numbered'") && ContainsSubstring("the link is down"));
  CHECK_THAT(thrown<CommError>([&] { redistribute(u, v); }), ContainsSubstring("no longer"));
}

TEST_CASE("if NCCL cannot start on one rank, all use MPI and say so", "[.nccl]") {
  const WithNcclDouble nccl;
  Device::instance().refuse_to_start = world_rank() == 2;
  std::string logged;
  const LogSink earlier = set_log_sink([&](LogLevel, std::string_view text) { logged += text; });
  const Mesh mesh(MPI_COMM_WORLD, "4");
  set_log_sink(earlier);
  if (world_rank() == 0) CHECK_THAT(logged, ContainsSubstring("NCCL cannot start"));
  CHECK(is_numbered(redistribute(numbered_matrix(mesh, {8, 8}, "S(0)"), "S(1)")));
  CHECK(Device::instance().counts.messages == 0);
}

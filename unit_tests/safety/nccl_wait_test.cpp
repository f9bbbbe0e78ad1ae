// Whatever makes the host wait for a device that stands behind NCCL.
#include "comm/mesh_state.hpp"
#include "comm/transfer.hpp"
#include "nccl_helpers.hpp"

namespace ostraka::test {
namespace {

/// An all-reduce that has been run once, so that starting it again waits for nobody.
struct AllReduce {
  explicit AllReduce(const Mesh& mesh)
      : terms(field("terms", mesh, "P", 1)), total(field("total", mesh, "R", 0)) {
    redistribute(terms, total);
  }
  void start() const { redistribute(Exec(), terms, total); }

  Field terms;
  Field total;
};

/// The ranks in reverse, which makes a context of its own.
Mesh reversed_mesh() {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &reversed);
  const Mesh mesh(reversed, "-1");
  MPI_Comm_free(&reversed);
  return mesh;
}

/// Sends a byte to itself, and waits for the open transfers whenever it unpacks.
struct WaitingPayload final : detail::Payload {
  explicit WaitingPayload(const Mesh& mesh)
      : transfer(*detail::state_of(mesh).context, {{{}, {{world_rank()}}}}, {.chunk_bytes = 1}) {}

  bool begin_round(int /*round*/, bool /*earliest*/, detail::RoundForm& /*form*/) override {
    return true;
  }
  detail::Message outgoing(int /*send*/) override { return {}; }
  detail::Message incoming(int /*receive*/) override { return {1}; }
  void pack(int, std::int64_t, std::int64_t, std::byte*, bool) override {}
  void unpack(int, std::int64_t, std::int64_t, std::span<const detail::Arrival>) override {
    if (++unpacked == 1) detail::advance_open_transfers();
  }
  std::string describe() const override { return "a test"; }

  detail::Transfer transfer;
  int unpacked = 0;
};

}  // namespace

TEST_CASE("no call blocks in the device behind a rank that is missing", "[.nccl]") {
  const bool is_nccl_error = GENERATE(false, true);
  const WithNcclDouble nccl;
  const Mesh mesh(MPI_COMM_WORLD, "x=4");
  const Mesh alone = mesh.slice("x", world_rank());
  const Exec exec;
  const AllReduce reduction(mesh);
  Field spare = field("spare", mesh, "R", 1);
  const Field x = field("x", alone, "", 1), y = field("y", alone, "", 0);
  const ShardedView<double*, Kokkos::HostSpace> long_vector("long", alone, {1 << 16}, "");
  const ShardedView<double, Kokkos::HostSpace> number("number", alone, {}, "");
  Graph graph;
  const auto input = graph.input<double>("x", {8, 8});
  graph.output("y", einsum("ij,jk->ik", input, input));
  const Program program = compile(graph, alone, {{"x", x}, {"y", y}}, {.space = Space::host});
  const Gating gating({.k = 1});
  const std::vector<std::function<void()>> calls{[&] { detail::fence(exec); },
                                                 [&] { exp(x); },
                                                 [&] { field("new", alone, "", 0); },
                                                 [&] { sum(exec, long_vector, into(number)); },
                                                 [&] { einsum(exec, "ij,jk->ik", x, x, into(y)); },
                                                 [&] { program(exec); },
                                                 [&] { gating.forward(exec, x); },
                                                 [&] {
                                                   for (int i = 0; i < 2000; ++i)
                                                     add(exec, x, 1, into(y));
                                                 },
                                                 [&] { spare = {}; }};
  const std::size_t call = GENERATE(range(0, 9));
  INFO("call " << call);
  for (std::size_t warm = 0; warm + 1 < calls.size(); ++warm) calls[warm]();
  detail::fence_everything();
  device().counts = {};
  if (world_rank() == 1) reduction.start();
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0 && !is_nccl_error) CHECK_THROWS(redistribute(reduction.terms, "S(5)"));
  if (world_rank() == 1) {
    const LogSink earlier = set_log_sink([](LogLevel, std::string_view) {});
    if (is_nccl_error) device().fail(ncclRemoteError, "the link is down");
    const auto call_and_wait = [&] {
      calls[call]();
      detail::fence(exec);
    };
    CHECK_THAT(thrown<CommError>(call_and_wait),
               ContainsSubstring("redistribute of f64 (8, 8) as P") &&
                   ContainsSubstring(is_nccl_error ? "the link is down" : "S(5)"));
    CHECK(device().counts.blind_waits == 0);
    set_log_sink(earlier);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("a fence behind a rank that is missing times out, and so do tests", "[.nccl]") {
  const WithNcclDouble nccl;
  const AllReduce reduction{Mesh(MPI_COMM_WORLD, "4")};
  // Only rank 0 is impatient, and only once all the set-up is over.
  const WithSettings impatient({.timeout_seconds = world_rank() == 0 ? 1.0 : 600});
  MPI_Barrier(MPI_COMM_WORLD);
  const Mesh again(MPI_COMM_WORLD, "4");
  const bool tests = GENERATE(false, true);
  if (world_rank() == 0) {
    const Redistribution move(reduction.terms, reduction.total);
    Request request = move.start(Exec(), reduction.terms, reduction.total);
    CHECK_THAT(thrown<CommError>([&] {
                 while (tests && !request.test()) continue;
                 detail::fence(Exec());
               }),
               ContainsSubstring("'terms'") && ContainsSubstring("OSTRAKA_TIMEOUT"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("a fence of one stream does not wait for a move on another", "[.nccl]") {
  const WithNcclDouble nccl({.timeout_seconds = 20});
  const Mesh mesh(MPI_COMM_WORLD, "x=4");
  const AllReduce reduction(mesh);
  const Field x = field("x", mesh, "R", 1);
  if (world_rank() != 0) MPI_Barrier(MPI_COMM_WORLD);
  reduction.start();
  if (world_rank() == 0) {
    const OnStream other(1);
    add(Exec(), x, 1, into(x));
    detail::fence(Exec());
    CHECK(x.local()(0, 0) == 2);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  detail::fence_everything();
}

TEST_CASE("a stall on a stream names its move and the rank that it waits for", "[.nccl]") {
  const WithNcclDouble nccl({.warn_seconds = 0.1});
  const Mesh pair(MPI_COMM_WORLD, "2", {0, 1});
  const Field u = field("u", pair, "S(0)", 1), v = field("v", pair, "S(1)", 0);
  redistribute(u, v);
  std::string logged;
  const LogSink earlier = set_log_sink([&](LogLevel, std::string_view text) {
    if (logged.empty() && world_rank() == 1) MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    logged = text;
  });
  if (world_rank() == 0) MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  redistribute(u, v);
  set_log_sink(earlier);
  if (world_rank() != 1) return;
  CHECK_THAT(logged, ContainsSubstring("redistribute from 'u'") && ContainsSubstring("for rank 0"));
}

TEST_CASE("an abort gets past the stuck kernels of all communicators", "[.nccl]") {
  const WithNcclDouble nccl;
  const Mesh grid(MPI_COMM_WORLD, "dp=2,tp=2");
  const std::array reductions{AllReduce(grid.along("tp")), AllReduce(grid.along("dp")),
                              AllReduce(reversed_mesh())};
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) {
    device().patience_seconds = 1;
    for (const AllReduce& reduction : reductions) reduction.start();
    device().fail(ncclRemoteError, "the link is down");
    CHECK_THROWS_AS(detail::fence_everything(), CommError);
    CHECK(device().counts.blind_waits == 0);
    CHECK_THAT(thrown<CommError>([&] { reductions[2].start(); }),
               ContainsSubstring("another mesh failed"));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("moves between host and device may be open beside moves on a stream", "[.nccl]") {
  const WithNcclDouble nccl({.timeout_seconds = 20});
  const AllReduce reduction{Mesh(MPI_COMM_WORLD, "4")};
  const WithSettings from_host(
      {.message_bytes = 16, .timeout_seconds = 20, .force_device_path = DevicePath::target});
  const Mesh mesh = reversed_mesh();
  const Field u = field("u", mesh, "S(0)", 0), v = field("v", mesh, "S(1)", 0);
  const Kokkos::View<double**, Kokkos::HostSpace> ones("ones", 8, 8);
  Kokkos::deep_copy(ones, 1);
  const std::vector<LocalBox> boxes{{ones, {0, 0}}};
  const Exec exec;

  reduction.start();
  add_boxes(exec, u, boxes);
  CHECK(u.local()(1, 7) == 4);

  Request request = Redistribution(u, v).start(exec, u, v);
  if (world_rank() == 0) request.wait();
  reduction.start();
  request.wait();
  CHECK(v.local()(7, 1) == 4);
}

TEST_CASE("a wait within a transfer's step does not take that step again", "[.nccl]") {
  const auto payload = std::make_shared<WaitingPayload>(Mesh(MPI_COMM_WORLD, "4"));
  payload->transfer.start({payload, {}});
  payload->transfer.wait();
  CHECK(payload->unpacked == 1);
}

}  // namespace ostraka::test

// Seeded random routings against the serial reference, on every path that bytes can take.
#include <numeric>
#include <support/test.hpp>
#include <support/world.hpp>

#include "dispatch_reference.hpp"

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
#include "with_nccl_double.hpp"
#endif

using namespace ostraka;
using namespace ostraka::test;

namespace {

constexpr std::int64_t little_workspace = 1 << 14;

const std::pair<const char*, Settings> paths[] = {
    {"default", {}},
    {"MPI", {.shared_memory = SharedMemory::off}},
    {"streamed rings", {.shared_memory = SharedMemory::streamed}},
    {"two nodes, small rings", {.ring_bytes = 1 << 17, .ranks_per_node = 3}},
    {"small messages", {.message_bytes = 700, .shared_memory = SharedMemory::off}},
    {"little workspace", {.workspace_bytes = little_workspace, .shared_memory = SharedMemory::off}},
    {"checking", {.check = true}},
    {"pinned lanes",
     {.message_bytes = 3000, .gpu_aware_mpi = false, .force_device_path = DevicePath::both}},
    {"device, little workspace",
     {.workspace_bytes = little_workspace, .force_device_path = DevicePath::both}}};

ElementType any_float(Dice& dice) {
  return dice.among({element_type_of<float>, element_type_of<double>, element_type_of<float16>,
                     element_type_of<bfloat16>});
}

/// Checks each call's traffic against what the reference says must cross.
class TrafficCheck {
 public:
  TrafficCheck(const Mesh& group, const Reference& reference)
      : group_(group), last_(group.traffic()) {
    for (int rank = 0; rank < group.size(); ++rank) {
      const auto out = reference.crossing(group.rank(), rank);
      const auto in = reference.crossing(rank, group.rank());
      const std::int64_t row_bytes = reference.options.width * reference.options.type.bytes;
      token_bytes_out += out.tokens * row_bytes;
      token_bytes_in += in.tokens * row_bytes;
      // Partial sums of 16-bit floats travel as `float`.
      const std::int64_t sum_bytes = std::max(row_bytes, reference.options.width * 4);
      sum_bytes_out += in.tokens * sum_bytes;
      sum_bytes_in += out.tokens * sum_bytes;
      choices_out += out.choices;
      choices_in += in.choices;
    }
  }

  void expect(std::int64_t sent, std::int64_t received) {
    const Traffic before = std::exchange(last_, group_.traffic());
    CHECK(last_.bytes_sent - before.bytes_sent == sent);
    CHECK(last_.bytes_received - before.bytes_received == received);
  }

  std::int64_t token_bytes_out = 0, token_bytes_in = 0, choices_out = 0, choices_in = 0;
  std::int64_t sum_bytes_out = 0, sum_bytes_in = 0;

 private:
  Mesh group_;
  Traffic last_;
};

/// `dice` is the same on all ranks of the group, and `own` is not.
void check_batch(const Mesh& group, const Dispatcher& dispatcher, const Reference& reference,
                 RoutedBatch& batch, Dice& dice, Dice& own) {
  const int me = group.rank();
  const DispatchOptions& options = reference.options;
  const std::int64_t tokens = reference.tokens[me], rows = std::ssize(reference.rows[me]);
  const bool on_host = dice.between(0, 3) == 0;
  const auto sheet = [&](ElementType type, std::int64_t count, std::int64_t columns, bool host) {
    using enum Strides;
    return Sheet(type, count, columns, own.among({right, right, padded, left, spaced}), host);
  };
  const Kokkos::DefaultExecutionSpace exec;
  TrafficCheck traffic(group, reference);

  const auto index_type = own.among({element_type_of<std::int32_t>, element_type_of<std::int64_t>});
  const Sheet experts = sheet(index_type, tokens, options.k, own.between(0, 1) == 0);
  const Sheet weights = sheet(any_float(own), tokens, options.k, own.between(0, 1) == 0);
  dispatcher.route(exec, {experts.set(reference.experts[me]), weights.set(reference.weights[me])},
                   batch);
  traffic.expect(16 * traffic.choices_out, 16 * traffic.choices_in);
  REQUIRE(batch.tokens() == tokens);
  REQUIRE(std::ranges::equal(batch.offsets(), reference.offsets[me]));
  std::vector<std::int64_t> copied(batch.offsets().size());
  Kokkos::deep_copy(Kokkos::View<std::int64_t*, Kokkos::HostSpace>(copied.data(), copied.size()),
                    batch.device_offsets());
  CHECK(copied == reference.offsets[me]);

  const auto of_tokens = [&] { return sheet(options.type, tokens, options.width, on_host); };
  const auto of_rows = [&] {
    return sheet(options.type, rows + own.between(0, 2), options.width, on_host);
  };
  const auto all_x = reference.draw(dice, true), all_y = reference.draw(dice, false);
  const Sheet x = of_tokens(), combined = of_tokens(), d_x = of_tokens();
  const Sheet y = of_rows(), dispatched = of_rows(), d_y = of_rows();
  const ElementType gradient_type = any_float(own);
  const Sheet d_weights = sheet(gradient_type, tokens, options.k, on_host);
  x.set(all_x[me]);
  y.set(all_y[me]);

  const std::int64_t out = traffic.token_bytes_out, in = traffic.token_bytes_in;
  const std::int64_t sums_out = traffic.sum_bytes_out, sums_in = traffic.sum_bytes_in;
  const std::int64_t dots_out = 8 * traffic.choices_in, dots_in = 8 * traffic.choices_out;
  if (dice.between(0, 1) == 0) {
    dispatcher.dispatch(exec, batch, x, dispatched);
    traffic.expect(out, in);
    dispatcher.combine(batch, y, combined);
    traffic.expect(sums_out, sums_in);
    dispatcher.dispatch_adjoint(exec, batch, y, d_x);
    traffic.expect(sums_out, sums_in);
    dispatcher.combine_adjoint(batch, x, d_y.set(all_y[me]), d_y, d_weights);
    traffic.expect(out + dots_out, in + dots_in);
  } else {
    Request requests[] = {dispatcher.start_combine_adjoint(exec, batch, x, y, d_y, d_weights),
                          dispatcher.start_combine(exec, batch, y, combined),
                          dispatcher.start_dispatch(exec, batch, x, dispatched),
                          dispatcher.start_dispatch_adjoint(exec, batch, y, d_x)};
    const int first = own.between(0, 3);
    requests[first].wait(exec);
    requests[(first + 3) % 4].test();
    for (int i = 3; i > 0; --i) requests[(first + i) % 4].wait();
    traffic.expect(2 * (out + sums_out) + dots_out, 2 * (in + sums_in) + dots_in);
  }
  CHECK(dispatched.read(rows) == reference.spread(me, all_x, false));
  CHECK(combined.read() == reference.sum(me, all_y, true));
  CHECK(d_x.read() == reference.sum(me, all_y, false));
  CHECK(d_y.read(rows) == reference.spread(me, all_x, true));
  CHECK(d_weights.read() == rounded(gradient_type, reference.dots(me, all_x, all_y)));
}

void check_random_dispatchers(const Mesh& group, unsigned seed, int count) {
  Dice dice(seed);
  Dice own(seed + 1000 * (world_rank() + 1));
  for (int i = 0; i < count; ++i) {
    DispatchOptions options{.experts = dice.between(1, 20),
                            .width = dice.among({1, 5, 16, 64, 75, 139}),
                            .k = dice.between(1, 4),
                            .type = any_float(dice)};
    const int most = dice.among({2, 10, 90});
    if (dice.between(0, 1) == 0) options.max_tokens = most;
    if (dice.between(0, 2) == 0) {
      options.expert_ranks.resize(options.experts);
      for (int& rank : options.expert_ranks) rank = dice.between(0, group.size() - 1);
    }
    const Dispatcher dispatcher(group, options);
    RoutedBatch batch;
    for (int step = 0; step < 2; ++step) {
      CAPTURE(seed, i, step);
      std::vector<int> tokens(group.size());
      for (int& held : tokens) held = dice.among({0, most, dice.between(0, most)});
      const int crowded = dice.among({0, 0, 50, 100}), dropped = dice.among({0, 0, 30, 95});
      check_batch(group, dispatcher, {options, tokens, dice, crowded, dropped}, batch, dice, own);
      if (options.max_tokens) CHECK(batch.rows() <= dispatcher.max_rows());
    }
  }
}

}  // namespace

TEST_CASE("random routings equal the serial reference, with exact traffic", "[property]") {
  unsigned seed = 100 * world_size();
  for (const auto& [name, settings] : paths) {
    INFO(name);
    const WithSettings with(settings);
    check_random_dispatchers(Mesh(MPI_COMM_WORLD, "-1"), ++seed, 6);
  }
}

TEST_CASE("groups along an axis route apart, in any order of ranks") {
  const Mesh mesh(MPI_COMM_WORLD, "ep=2,dp=2", {3, 0, 1, 2});
  check_random_dispatchers(mesh.along("ep"), 1 + mesh.coordinate("dp"), 5);
  check_random_dispatchers(mesh.along({"dp", "ep"}), 3, 5);
  check_random_dispatchers(mesh.along("ep").slice("ep", mesh.coordinate("ep")), 4, 2);
}

TEST_CASE("results that are large enough to pass the cache are right", "[large]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const DispatchOptions options{
      .experts = 2 * mesh.size(), .width = 1064, .k = 2, .type = element_type_of<double>};
  Dice dice(1), own(world_rank());
  RoutedBatch batch;
  const Reference reference(options, std::vector(mesh.size(), 1000), dice);
  check_batch(mesh, Dispatcher(mesh, options), reference, batch, dice, own);
}

TEST_CASE("sums that round have the same bits on every path") {
  const DispatchOptions options{.experts = 9, .width = 70, .k = 5};
  Dice dice(1);
  const Reference reference(options, std::vector(world_size(), 200), dice);
  const auto all_y = reference.draw(dice, false, 1 << 20, 1e-3);
  const Numbers& mine = all_y[world_rank()];
  std::set<Numbers> results;
  for (const auto& [name, settings] : paths) {
    const WithSettings with(settings);
    const Dispatcher dispatcher(Mesh(MPI_COMM_WORLD, "-1"), options);
    const RoutedBatch batch = dispatcher.route(RoutingSheets(reference, world_rank()));
    const Sheet y(options.type, batch.rows(), 70), combined(options.type, 200, 70);
    dispatcher.combine(batch, y.set(mine), combined);
    results.insert(combined.read());
  }
  CHECK(results.size() == 1);
}

TEST_CASE("the adjoints are adjoint", "[property]") {
  const DispatchOptions options{.experts = 7, .width = 33, .k = 3, .type = element_type_of<double>};
  const int me = world_rank();
  Dice dice(2);
  const Reference reference(options, std::vector(world_size(), 40), dice, 20, 20);
  const Dispatcher dispatcher(Mesh(MPI_COMM_WORLD, "-1"), options);
  const RoutedBatch batch = dispatcher.route(RoutingSheets(reference, me));
  const Sheet x(options.type, 40, 33), back(options.type, 40, 33), d_weights(options.type, 40, 3);
  const Sheet y(options.type, batch.rows(), 33), forth(options.type, batch.rows(), 33);
  x.set(reference.draw(dice, true, 1000, 1e-3)[me]);
  y.set(reference.draw(dice, false, 1000, 1e-3)[me]);
  const auto dot = [](const Numbers& a, const Numbers& b) {
    double sum = std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
  };

  dispatcher.dispatch(batch, x, forth);
  dispatcher.dispatch_adjoint(batch, y, back);
  const double plain = dot(x.read(), back.read());
  CHECK(dot(forth.read(), y.read()) == Approx(plain).epsilon(1e-10));

  dispatcher.combine(batch, y, back);
  dispatcher.combine_adjoint(batch, x, y, forth, d_weights);
  const double weighted = dot(x.read(), back.read());
  CHECK(dot(forth.read(), y.read()) == Approx(weighted).epsilon(1e-10));
  CHECK(dot(d_weights.read(), reference.weights[me]) == Approx(weighted).epsilon(1e-10));
}

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
TEST_CASE("random routings over the stream transport equal the serial reference", "[.nccl]") {
  const WithNcclDouble nccl({.workspace_bytes = GENERATE(64 << 20, 1 << 14)});
  check_random_dispatchers(Mesh(MPI_COMM_WORLD, "-1"), 7, 15);
  CHECK(nccl_double::Device::instance().misuse.empty());
  CHECK(sum_over_world(nccl_double::Device::instance().counts.messages) > 0);
}
#endif

// A call with an instance does no more than docs/reference/back-ends.md names, whatever its
// tensors' size.
#include "activity.hpp"

namespace ostraka::test {
namespace {

using Call = std::function<void()>;

struct Allowed {
  int more_launches = 0;  ///< A long sum has up to three more stages.
  int fences = 0;
  int copies_to_host = 0;
  bool sends = false;  ///< Over MPI the host then waits for each round.
};

/// `make(rows)` sets a call up.
void check_activity(const Mesh& mesh, const Allowed& allowed,
                    const std::function<Call(std::int64_t)>& make) {
  const Activity small = activity_of(make(64)), large = activity_of(make(2048));
  const bool host_carries = allowed.sends && !moves_on_stream(mesh);
  for (const Activity& seen : {small, large}) {
    CHECK(seen.fences <= (host_carries ? small.fences : allowed.fences));
    CHECK(seen.allocations == 0);
    CHECK(seen.copies_to_host <= allowed.copies_to_host);
  }
  CHECK(large.launches <= small.launches + allowed.more_launches);
}

/// `route` copies the choices that arrive to the device.
constexpr int copies_of_route = detail::has_device ? 0 : 1;

}  // namespace

TEST_CASE("the tools see what a call does without an instance or a target") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const AnyShardedView x = random_tensor(mesh, {8, 8}, "S(0)");
  const Kokkos::View<int*> numbers("numbers", 4);
  const Kokkos::View<int*, Kokkos::HostSpace> on_host("on_host", 4);
  const Activity seen = activity_of([&] {
    const AnyShardedView sum = x + x;
    Kokkos::deep_copy(on_host, numbers);
  });
  CHECK(seen.launches >= 1);
  CHECK(seen.fences > 0);
  CHECK(seen.allocations == 1);
  CHECK(seen.copies_to_host == 1);
}

TEST_CASE("moves launch a few kernels, and wait only for MPI") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const Kokkos::DefaultExecutionSpace exec;
  const auto [from, to] = GENERATE(table<std::string, std::string>(
      {{"S(0)", "S(1)"}, {"S(0)", "R"}, {"P", "S(1)"}, {"R", "S(0)"}}));
  INFO(from << " to " << to);
  check_activity(
      mesh, {.sends = from != "R" && mesh.size() > 1},
      [&, from = from, to = to](std::int64_t rows) -> Call {
        const ShardedView<float**> u("u", mesh, {rows, 48}, from), v("v", mesh, {rows, 48}, to);
        return [=, move = Redistribution(u, v)] { move(exec, u, v); };
      });
}

TEST_CASE("operations launch a few kernels, and wait for none") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const Kokkos::DefaultExecutionSpace exec;
  const auto matrix = [&](std::int64_t rows, std::int64_t columns = 48) {
    return random_tensor(mesh, {rows, columns}, "S(0)");
  };
  SECTION("elementwise") {
    check_activity(mesh, {}, [&](std::int64_t rows) -> Call {
      return [=, x = matrix(rows), y = matrix(rows)] {
        add(exec, x, y, into(y));
        gelu(exec, x, into(y));
        fill_normal(exec, y, 2);
      };
    });
  }
  SECTION("along rows") {
    check_activity(mesh, {}, [&](std::int64_t rows) -> Call {
      return [=, x = matrix(rows), y = matrix(rows), sums = matrix(rows, 1)] {
        sum(exec, x, 1, true, into(sums));
        softmax(exec, x, 1, into(y));
        log_softmax(exec, y, 1, into(y));
      };
    });
  }
  SECTION("layers") {
    check_activity(mesh, {}, [&](std::int64_t rows) -> Call {
      return [=, x = matrix(rows), y = matrix(rows), w = random_tensor(mesh, {48}, "R"),
              mean = matrix(rows), squares = abs(matrix(rows))] {
        layer_norm(exec, x, w, w, 1e-5, into(y));
        rms_norm(exec, x, w, 1e-5, into(y));
        dropout(exec, x, 0.5, 7, 1, into(y));
        adamw(exec, x, y, mean, squares, 1);
      };
    });
  }
  SECTION("a sum of everything") {
    check_activity(mesh, {.more_launches = 3}, [&](std::int64_t rows) -> Call {
      return [=, x = matrix(rows), total = ShardedView<float>("total", mesh, {}, "P")] {
        sum(exec, x, into(total));
        einsum(exec, "ij,ij->", x, x, into(total));
      };
    });
  }
  SECTION("products, in place and packed") {
    check_activity(mesh, {}, [&](std::int64_t rows) -> Call {
      return [=, x = matrix(rows), y = matrix(rows), w = random_tensor(mesh, {48, 48}, "R"),
              a = random_tensor(mesh, {rows, 6, 8}, "S(0)"),
              b = random_tensor(mesh, {rows, 6, 6}, "S(0)"),
              t = random_tensor(mesh, {8, 20, 6}, "R"), z = matrix(rows, 20)] {
        einsum(exec, "ik,kj->ij", x, w, into(y));
        einsum(exec, "bik,bjk->bij", a, a, into(b));
        einsum(exec, "ief,fje->ij", a, t, into(z));
      };
    });
  }
}

TEST_CASE("a compiled step launches a few kernels for each node, and waits only for MPI") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "dp=-1");
  const Kokkos::DefaultExecutionSpace exec;
  check_activity(mesh, {.more_launches = 6, .sends = mesh.size() > 1},
                 [&](std::int64_t rows) -> Call {
                   Graph graph;
                   const Value x = graph.input<float>("x", {rows, 24});
                   const Value w = graph.parameter<float>("w", {24, 32}),
                               b = graph.parameter<float>("b", {32});
                   const Value scores = log_softmax(gelu(einsum("bi,io->bo", x, w) + b), 1);
                   const Value loss = mean(scores * scores);
                   graph.output("loss", loss);
                   const std::vector<Value> slopes = gradients(loss, {w, b});
                   graph.update(w, slopes[0], -0.1, 1);
                   graph.update(b, slopes[1], -0.1, 1);
                   return [=, step = data_parallel(graph, mesh, "dp")] { step(exec); };
                 });
}

TEST_CASE("indexing launches no more kernels, and waits no more often, for more rows") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "dp=-1");
  const Kokkos::DefaultExecutionSpace exec;
  const auto activity_with = [&](std::int64_t rows) {
    Graph graph;
    const Value table = graph.parameter<float>("table", {rows, 24});
    const Value index = graph.input<std::int64_t>("index", {rows});
    const Value loss = cross_entropy(index_select(table, 0, index), index * 0);
    graph.update(table, gradients(loss, {table})[0], -0.1, 1);
    const Program step = data_parallel(graph, mesh, "dp", {{"table", "S(0)"}});
    sub(rows - 1, arange<std::int64_t>(mesh, rows, "S(0)"), into(step["index"]));
    return activity_of([&] { step(exec); });
  };
  const Activity small = activity_with(64), large = activity_with(2048);
  CHECK(large.launches <= small.launches + 6);
  CHECK(large.fences <= small.fences);
  CHECK(large.allocations == 0);
}

TEST_CASE("routing waits twice, and tokens then move without the host") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const Kokkos::DefaultExecutionSpace exec;
  const bool routes = GENERATE(true, false);
  const Allowed allowed =
      routes ? Allowed{.fences = 2, .copies_to_host = copies_of_route} : Allowed{.sends = true};
  check_activity(mesh, allowed, [&](std::int64_t tokens) -> Call {
    const Dispatcher dispatcher(mesh, {.experts = 4, .width = 8, .k = 2, .max_tokens = tokens});
    const Kokkos::View<int**> experts("experts", tokens, 2);
    const auto chosen = Kokkos::create_mirror_view(experts);
    for (std::int64_t slot = 0; slot < 2 * tokens; ++slot)
      chosen(slot / 2, slot % 2) = slot % 5 - 1;
    Kokkos::deep_copy(experts, chosen);
    const Routing routing(experts, Kokkos::View<float**>("weights", tokens, 2));
    if (routes) {
      return [=, batch = dispatcher.make_batch()]() mutable {
        dispatcher.route(exec, routing, batch);
      };
    }
    const RoutedBatch batch = dispatcher.route(routing);
    const Kokkos::View<float**> x("x", tokens, 8), rows("rows", batch.rows(), 8);
    return [=] {
      dispatcher.dispatch(exec, batch, x, rows);
      dispatcher.combine(exec, batch, rows, x);
    };
  });
}

TEST_CASE("the expert layer waits for its gate, its routing and its sample of the weights") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "ep=-1");
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int experts = 2, sums_of_biases = 2 * experts;
  const Allowed allowed{3 * sums_of_biases, 4, copies_of_route, true};
  check_activity(mesh, allowed, [&](std::int64_t tokens) -> Call {
    const ExpertLayer layer({.gating = {.k = 2}});
    const ExpertParameters parameters = layer.make_parameters(mesh, experts, 8, 16);
    fill_normal(parameters.gate, 3);
    return
        [=, gradients = layer.make_parameters(mesh, experts, 8, 16),
         x = random_tensor(mesh, {tokens, 8}, "S(0)"), y = random_tensor(mesh, {tokens, 8}, "S(0)"),
         d_x = random_tensor(mesh, {tokens, 8}, "S(0)")] {
          layer.forward(exec, parameters, x, y);
          layer.backward(exec, y, gradients, d_x);
        };
  });
}

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
TEST_CASE("einsum multiplies one panel while the next is under way") {
  if (world_size() == 1) return;
  const OnDevice device({.workspace_bytes = 1 << 16});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const Kokkos::DefaultExecutionSpace exec;
  const AnyShardedView a = random_tensor(mesh, {256, 256}, "S(0)", 1),
                       b = random_tensor(mesh, {256, 256}, "S(0)", 2),
                       c = random_tensor(mesh, {256, 256}, "S(0)");
  nccl_double::Counts& counts = nccl_double::Device::instance().counts;
  const Activity seen = activity_of([&] {
    counts = {};
    einsum(exec, "ik,kj->ij", a, b, into(c));
  });
  CHECK(seen.fences == 0);
  CHECK(counts.groups >= 4);
  CHECK(counts.kernels_beside_groups >= counts.groups / 2);
  CHECK(allclose(c, einsum("ik,kj->ij", redistribute(a, "R"), redistribute(b, "R"))));
}
#endif

}  // namespace ostraka::test

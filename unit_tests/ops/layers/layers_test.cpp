// What the recorded cases leave out of the layers: long rows, masks, labels and what is sent.
#include "../../graph/helpers.hpp"

namespace ostraka::test {

TEST_CASE("rows of any length and memory order are normalised as by the plain operations",
          "[property]") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  RandomShardings random(test_seed());
  const auto [rows, length] = GENERATE(table<std::int64_t, std::int64_t>({{5, 9001}, {301, 70}}));
  const Storage storage{element_type_of<float>, GENERATE(Order::right(2), Order::left(2))};
  const Dense values = random_dense(random, {rows, length}),
              of_row = random_dense(random, {length});
  const AnyShardedView x = spread(values, mesh, "S(0)", storage) * 8 + 100,
                       w = spread(of_row, mesh, "R", {storage.type});
  const AnyShardedView exact = cast<double>(x), exact_w = cast<double>(w);
  const AnyShardedView centered = exact - mean(exact, 1, true);
  CHECK(
      relative_error(collect(layer_norm(x, w, w, 1e-5)),
                     collect(centered / sqrt(mean(centered * centered, 1, true) + 1e-5) * exact_w +
                             exact_w)) < 3e-6);
  const Dense expected = collect(exact / sqrt(mean(exact * exact, 1, true)) * exact_w);
  const AnyShardedView labels = arange<std::int64_t>(mesh, rows, "S(0)") / 5;
  const double loss = -mean(take_along_dim(log_softmax(exact, 1), unsqueeze(labels, 1), 1)).item();
  CHECK(cross_entropy(x, labels).item() == Approx(loss).epsilon(1e-6));
  rms_norm(x, w, 0, into(x));
  CHECK(relative_error(collect(x), expected) < 1e-6);
}

TEST_CASE("cut classes exchange two numbers a row, and a stray label is an error on every rank") {
  const Mesh mesh(MPI_COMM_WORLD, "dp=2,tp=2");
  const AnyShardedView logits = spread(numbered({6, 1000}, 0), mesh, "S(0),S(1)");
  const auto labels_with = [&](double last) {
    return spread({{6}, {0, 999, -100, 500, 3, last}}, mesh, "dp:S(0)",
                  {element_type_of<std::int32_t>});
  };
  const AnyShardedView labels = labels_with(7);
  CHECK(received_during(mesh, [&] { cross_entropy(logits, labels); }) <= 4 * (2 * 3 + 1));
  for (const double stray : {1000, -1}) {
    const AnyShardedView wrong = labels_with(stray);
    CHECK_THAT(thrown<ShardingError>([&] { cross_entropy(logits, wrong); }),
               ContainsSubstring("the label " + std::to_string(int(stray)) + " is no class"));
  }
  CHECK(std::isnan(cross_entropy(logits, labels * 0 - 100).item()));
  CHECK_THAT(thrown<ShardingError>([&] {
               cross_entropy(reshape(logits, {2, 3, 1000}), reshape(labels, {2, 3}));
             }),
             ContainsSubstring("flatten the other dims"));
}

TEST_CASE("dropout has one mask on any mesh, and another at each step", "[property]") {
  RandomShardings random(test_seed());
  const Dense x = random_dense(random, {23, 9, 40});
  const Mesh alone(MPI_COMM_SELF, "1");
  const auto dropped_alone = [&](std::uint64_t seed, std::int64_t step) {
    return collect(dropout(spread(x, alone, "R"), 0.25, seed, step));
  };
  const Dense expected = dropped_alone(5, 3), later = dropped_alone(5, 4),
              reseeded = dropped_alone(6, 3);
  double dropped = 0, with_later = 0, with_reseeded = 0;
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    const bool is_dropped = expected.values[i] == 0.0;
    if (!is_dropped) REQUIRE(std::abs(expected.values[i] - x.values[i] / 0.75) < 1e-15);
    dropped += is_dropped;
    with_later += is_dropped && later.values[i] == 0.0;
    with_reseeded += is_dropped && reseeded.values[i] == 0.0;
  }
  CHECK(dropped / double(x.values.size()) == Approx(0.25).margin(0.02));
  CHECK(with_later / dropped == Approx(0.25).margin(0.04));
  CHECK(with_reseeded / dropped == Approx(0.25).margin(0.04));

  for (int round = 0; round < test_rounds(6); ++round) {
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(world_size()));
    const AnyShardedView view =
        spread(x, mesh, random.sharding(mesh.shape(), x.shape, ReduceOp::sum),
               {.order = Order(random.rank_list(3, 3))});
    INFO(view.sharding());
    CHECK(relative_error(collect(dropout(view, 0.25, 5, 3)), expected) < 1e-13);
    CHECK(relative_error(collect(dropout(cast<float>(view), 0.25, 5, 3)), expected) < 1e-6);
    CHECK(norm(dropout(view, 1, 5, 3)).item() == 0);

    Graph graph;
    const Value input = graph.input<double>("x", x.shape),
                step = graph.input<std::int32_t>("step", {});
    const Value y = dropout(input, 0.25, 5, step + 3);
    graph.output("y", y);
    graph.output("slope", gradients({y}, {input}, {input})[0]);
    graph.update(step, step + 1);
    const Program program = compile(graph, mesh, {{"x", view}});
    for (const Dense* at_step : {&expected, &later}) {
      program();
      for (const char* name : {"y", "slope"})
        CHECK(relative_error(collect(program[name]), *at_step) < 1e-13);
    }
  }
}

TEST_CASE("a P that is given twice is reduced once") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const AnyShardedView p = spread(numbered({8, 8}, 0), mesh, "P"),
                       labels = arange<std::int64_t>(mesh, 8, "R");
  const std::int64_t once = received_during(mesh, [&] { redistribute(p, "R"); });
  const std::function<void()> calls[] = {
      [&] { maximum(p, p); }, [&] { clamp(p, p, p); },
      [&] { topk(p, 2, 1); }, [&] { cross_entropy(p, labels); },
      [&] { var(p, 1); },     [&] { einsum("ij,ij,ij->ij", p, p, p); }};
  for (const auto& call : calls) CHECK(received_during(mesh, call) <= once);
  const AnyShardedView whole = redistribute(p, "R");
  CHECK(allclose(einsum("ij,jk,kl->il", p, p, p), einsum("ij,jk,kl->il", whole, whole, whole)));
}

TEST_CASE("compound assignment writes a View's memory, and results are typed") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const ShardedView<double**> u = spread(numbered({5, 3}, 0), mesh, "S(0)");
  const ShardedView<double**> before = clone(u);
  u += 4;
  u *= before;
  slice(u, 0, 1, 3) -= 1;
  u /= 2;
  CHECK(relative_error(collect(before), numbered({5, 3}, 0)) == 0);
  const Dense actual = collect(u);
  for (std::size_t i = 0; i < 15; ++i) {
    const Number x = numbered({5, 3}, 0).values[i];
    CHECK(actual.values[i] == ((x + 4.0) * x - double(i >= 3 && i < 9)) / 2.0);
  }
  const ShardedView<Kokkos::complex<double>*> z("z", mesh, {3}, "R");
  STATIC_REQUIRE(std::is_same_v<decltype(u * z), ShardedView<Kokkos::complex<double>**>>);
  STATIC_REQUIRE(std::is_same_v<decltype(var(z)), ShardedView<double>>);
  STATIC_REQUIRE(std::is_same_v<decltype(layer_norm(u, u, u, 1e-5)), ShardedView<double**>>);
  CHECK_THAT(thrown<ShardingError>([&] { mul(cast<float>(u), z); }), ContainsSubstring("cast one"));
}

}  // namespace ostraka::test

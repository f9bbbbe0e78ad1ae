// Routes, scratch, the ends that are no plain sharding, and errors.
#include <support/counted_heap.hpp>

#include "../graph/helpers.hpp"
#include "route.hpp"
#include "sharding/balance.hpp"

namespace ostraka::test {
namespace {

using Complex = Kokkos::complex<double>;
using Cube = ShardedView<Complex***, Kokkos::LayoutRight>;

/// The placements of each stage that transforms, for a cube whose result may lie anywhere.
std::string stages_of(const Sharding& sharding, bool has_boxes = false) {
  using namespace detail::fft;
  const Transform transform(Kind::forward, false, sharding.global_shape(), {}, 0);
  const End source{sharding, has_boxes};
  std::string text;
  for (const Stage& stage : choose_route(transform, element_type_of<Complex>, source,
                                         has_boxes ? std::optional(source) : std::nullopt, {})
                                .stages) {
    if (stage.dims != 0) text += (text.empty() ? "" : " ") + to_string(stage.before.placements());
    if (stage.dims != 0)
      CHECK(detail::most_elements(stage.before) <=
            2 * sharding.elements() / sharding.mesh_shape().size());
  }
  return text;
}

std::int64_t scratch_of(const Fft& plan) {
  const std::string text = plan.explain();
  return std::stoll(text.substr(text.find("scratch: ") + 9));
}

}  // namespace

TEST_CASE("the route takes slabs while they are cheaper, and pencils on many ranks") {
  CHECK(stages_of({"4", {256, 256, 256}, "S(0)"}) == "S(0) S(1)");
  CHECK(stages_of({"4x4", {256, 256, 256}, "S(0),S(1)"}) == "S(0),S(1) S(2),S(2)");
  CHECK(stages_of({"64x64", {512, 512, 512}, "S(0),S(1)"}).size() ==
        std::string("S(0),S(1)").size() * 3 + 2);
  CHECK(std::ranges::count(stages_of({"16x16x16", {512, 512, 512}, "S(0),S(1),S(2)"}), ' ') == 2);
  CHECK(std::ranges::count(stages_of({"4096", {512, 512, 512}, "R"}, true), ' ') == 2);
}

TEST_CASE("a batch that is cut sends nothing, and a guard forbids any other move") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Cube u("u", mesh, {8, 6, 5}, "S(0)");
  const ExplicitRedistribution guard;
  CHECK(received_during(mesh, [&] { CHECK(fftn(u, {1, -1}).sharding() == u.sharding()); }) == 0);
  const Cube whole("whole", mesh, {64, 64, 64}, "R"), cut("cut", mesh, {64, 64, 64}, "S(0)");
  CHECK(received_during(mesh, [&] { fftn(whole, into(cut)); }) == 0);
  CHECK_THAT(thrown<ImplicitRedistribution>([&] { fftn(u); }), ContainsSubstring("would move"));
}

TEST_CASE("a plan allocates nothing, and its scratch is a piece") {
  const WithSettings settings({.probe_seconds = never});
  const auto [shape, from, to, dims] = GENERATE(
      table<std::string, std::string, std::string, int>({{"4", "S(0)", "S(1)", 3},
                                                         {"4", "S(0)", "S(0)", 3},
                                                         {"4", "S(0)", "S(2)", 3},
                                                         {"4", "S(0)", "S(1)", 2},
                                                         {"4", "S(0)", "S(0)", 2},
                                                         {"2x2", "S(0),S(1)", "S(1),S(2)", 3},
                                                         {"2x2", "S(0),S(1)", "S(2),S(2)", 3},
                                                         {"2x2", "S(0),S(1)", "S(0),S(1)", 3}}));
  const bool is_real = GENERATE(false, true);
  const Mesh mesh(MPI_COMM_WORLD, shape);
  Indices points(dims, dims == 3 ? 64 : 384), modes = points;
  if (is_real) points.back() = 2 * (modes.back() - 1);
  const AnyShardedView u("u", mesh, points, from,
                         is_real ? element_type_of<double> : element_type_of<Complex>);
  const AnyShardedView k("k", mesh, modes, to, element_type_of<Complex>);
  u += 1;
  const Fft plan(u, k);
  INFO(plan.explain());
  CHECK(scratch_of(plan) <= k.sharding().elements() * 16 / 4);
  if (dims == 3 && (shape == "4" || to == "S(1),S(2)"))
    CHECK_THAT(plan.explain(), ContainsSubstring("while other panels travel"));

  const Kokkos::DefaultExecutionSpace exec;
  redistribute(k, "R");  // Maps the pieces that peers lend.
  const int before = heap_allocations;
  plan.forward(exec, u, k);
  plan.inverse(exec, k, u);
  const int allocations = heap_allocations - before;
  CHECK((allocations == 0 || detail::has_device || exec.concurrency() > 1));
  CHECK(sum(abs(k)).item<double>() == Approx(u.sharding().elements()));
  CHECK(norm(u - 1).item() < 1e-11);
}

TEST_CASE("a real inverse takes the modes in slices, however they are cut") {
  const WithSettings settings({.cost_model = {.message_overhead = 0}});
  const auto [shape, from, to] =
      GENERATE(table<std::string, std::string, std::string>({{"4", "S(2)", "S(0)"},
                                                             {"4", "BC(2,2)", "S(0)"},
                                                             {"2x2", "S(2),S(2)", "S(0),S(1)"},
                                                             {"2x2", "S(2),S(0)", "S(0),S(1)"},
                                                             {"2x2", "S(1),S(2)", "S(0),S(1)"},
                                                             {"2x2", "S(0),S(1)", "S(0),S(1)"}}));
  const int n = GENERATE(43, 60), gap = GENERATE(0, 1);
  const Order order = GENERATE(Order::right(3), Order::left(3));
  const Mesh mesh(MPI_COMM_WORLD, shape);
  RandomShardings random(3);
  const Dense modes = random_dense(random, {8, 7, n / 2 + 1}, true);
  const Storage complex{element_type_of<Complex>, order};
  const Dense expected = collect(irfftn(spread(modes, mesh, "R", complex), n));
  const AnyShardedView k = spread(modes, mesh, from, complex),
                       u = spread(expected, mesh, to, {element_type_of<double>, order, gap});
  u *= 0;
  const Fft plan(u, k);
  INFO(plan.explain());
  CHECK_THAT(plan.explain(), ContainsSubstring("slices of dim 2"));
  plan.inverse(k, u);
  CHECK(relative_error(collect(u), expected) < 1e-13);
  CHECK(relative_error(collect(irfftn(k, n)), expected) < 1e-13);
  CHECK(relative_error(collect(k), modes) == 0);
}

TEST_CASE("either end may be boxes, a halo's interior, or the other end's memory") {
  const WithSettings settings({.cost_model = {.message_overhead = 0}});
  const Mesh mesh(MPI_COMM_WORLD, GENERATE("4", "2x2"));
  RandomShardings random(1);
  const Dense values = random_dense(random, {7, 6, 5}, true);
  const Storage complex{element_type_of<Complex>, Order::right(3)};
  const Dense expected = collect(fftn(spread(values, mesh, "R", complex)));
  const std::string cuts = mesh.shape().axes() == 1 ? "S(0)" : "S(0),S(2)";
  const Cube u = spread(values, mesh, cuts, complex), k("k", mesh, {7, 6, 5}, "R");

  SECTION("boxes") {
    const int me = mesh.rank();
    const Shape offset{me / 2 * 3, me == 1 ? 2 : 0, 0};
    const Kokkos::View<Complex***> own("own",
                                       me < 2    ? 3
                                       : me == 2 ? 4
                                                 : 0,
                                       me == 0   ? 2
                                       : me == 1 ? 4
                                                 : 6,
                                       5);
    const BoxedView boxes = wrap_box(own, mesh, offset, {7, 6, 5});
    redistribute(u, boxes);
    const Fft plan(boxes, boxes);
    plan.forward(boxes, boxes);
    redistribute(boxes, k);
    CHECK(relative_error(collect(k), expected) < 1e-13);
    Fft(u, boxes).inverse(boxes, u);
    CHECK(relative_error(collect(u), values) < 1e-13);
  }
  SECTION("an interior") {
    const HaloView<Complex***> ghosted("ghosted", mesh, {7, 6, 5}, cuts, {});
    const Fft plan(ghosted.interior(), k);
    redistribute(u, ghosted.interior());
    plan.forward(ghosted.interior(), k);
    CHECK(relative_error(collect(k), expected) < 1e-13);
    plan.inverse(k, ghosted.interior());
    CHECK(relative_error(collect(ghosted.interior()), values) < 1e-13);
  }
  SECTION("in place") {
    Fft(u, u).forward(u, u);
    CHECK(relative_error(collect(u), expected) < 1e-13);
    ifftn(u, into(u));
    CHECK(relative_error(collect(u), values) < 1e-13);
  }
  SECTION("one buffer under two shardings") {
    const Kokkos::View<Complex*> buffer("buffer", 7 * 6 * 5);
    const auto in_buffer = [&](const std::string& placements) {
      return wrap(buffer.data(), complex.type, mesh, placements, {7, 6, 5},
                  {.space = Space::device});
    };
    const AnyShardedView before = in_buffer(cuts),
                         after = in_buffer(mesh.shape().axes() == 1 ? "S(1)" : "S(1),S(2)");
    redistribute(u, before);
    Fft(before, after).forward(before, after);
    CHECK(relative_error(collect(after), expected) < 1e-13);
  }
}

TEST_CASE("a mesh of one axis is taken as two where slabs would leave ranks idle") {
  const WithSettings settings({.cost_model = {.latency_between_nodes = 0,
                                              .message_overhead = 0,
                                              .host_flops = 1e6,
                                              .device_flops = 1e6}});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  RandomShardings random(2);
  const Dense values = random_dense(random, {2, 2, 2}, true);
  const Cube u = spread(values, mesh, "S(0)", {element_type_of<Complex>, Order::right(3)}),
             k = clone(u);
  const Fft plan(u, k);
  CHECK_THAT(plan.explain(), ContainsSubstring("on mesh 2,2"));
  plan.forward(u, k);
  const Dense expected = collect(fftn(redistribute(u, "R")));
  CHECK(relative_error(collect(k), expected) < 1e-14);
  CHECK(relative_error(collect(fftn(u)), expected) < 1e-14);
  CHECK(relative_error(collect(ifftn(k)), values) < 1e-14);
}

TEST_CASE("what does not fit is an error on every rank, outside the mesh too") {
  const Mesh mesh(MPI_COMM_WORLD, "3", {3, 0, 1});
  const Cube u("u", mesh, {4, 6, 5}, "S(0)"), other("other", mesh, {4, 6, 5}, "S(1)");
  const ShardedView<double***> real("real", mesh, {4, 6, 5}, "S(0)");
  const auto refused = [](const std::function<void()>& call, const char* words) {
    CHECK_THAT(thrown<ShardingError>(call), ContainsSubstring(words));
  };
  refused([&] { fftn(real); }, "call rfftn");
  refused([&] { rfftn(u); }, "call fftn");
  refused([&] { fftn(u, {0, -3}); }, "listed twice");
  refused([&] { fftn(u, 3); }, "no dim 3");
  refused([&] { fftn(slice(u, 1, 0, 0)); }, "has no points");
  refused([&] { irfftn(u, 10); }, "has 5 modes");
  refused([&] { Fft(real, u); }, "must be c128 (4, 6, 3)");
  const Fft plan(u, other);
  refused([&] { plan.forward(other, u); }, "a plan of its own");
  u += 1;
  plan.forward(u, other);
  CHECK(max(abs(other)).item() == (mesh.contains_me() ? 120 : 0));
}

}  // namespace ostraka::test

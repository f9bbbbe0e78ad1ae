// A layer's errors, traffic and memory.
#include <ostraka/ops/explicit_redistribution.hpp>
#include <ostraka/ops/random.hpp>
#include <ostraka/ops/shape_operations.hpp>
#include <ostraka/view/redistribute.hpp>
#include <ostraka/view/wrap.hpp>
#include <support/counted_heap.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

#include "reference.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

/// 12 tokens of width 3, and 4 experts of hidden width 6.
struct SmallLayer {
  explicit SmallLayer(const Mesh& on, const char* cut = "ep:S(0)")
      : mesh(on),
        parameters(layer.make_parameters(mesh, 4, 3, 6, element_type_of<double>)),
        gradients(layer.make_parameters(mesh, 4, 3, 6, element_type_of<double>)),
        x(spread(model.x, mesh, cut)),
        y(unwritten({12, 3}, mesh, cut)),
        d_x(unwritten({12, 3}, mesh, cut)) {
    const auto set = [&](const AnyShardedView& view, const Numbers& numbers) {
      redistribute(spread(numbers, mesh, view.sharding()), view);
    };
    set(parameters.gate, model.gate);
    set(parameters.w1, model.w1);
    set(parameters.b1, model.b1);
    set(parameters.w2, model.w2);
    set(parameters.b2, model.b2);
  }

  void step() const {
    const Kokkos::DefaultExecutionSpace exec;
    layer.forward(exec, parameters, x, y);
    layer.backward(exec, y, gradients, d_x, 0.01);
  }

  bool y_is_right() const {
    const PlainGating gating = plain_gating(plain_logits(model), options);
    const Numbers expected = plain_layer(model, Activation::relu, gating.experts, gating.weights);
    return largest_difference(whole(y), expected) < 1e-12;
  }

  RandomShardings random{8};
  PlainModel model = random_model(random, 12, 4, 3, 6);
  GatingOptions options{.k = 2, .capacity_factor = 1.0};
  ExpertLayer layer{{options}};
  Mesh mesh;
  ExpertParameters parameters, gradients;
  AnyShardedView x, y, d_x;
};

int kokkos_allocations = 0;

}  // namespace

TEST_CASE("later steps of a layer allocate no Views") {
  const SmallLayer small(Mesh(MPI_COMM_WORLD, GENERATE("dp=2,ep=2", "ep=2,tp=2")));
  small.step();
  namespace tools = Kokkos::Tools::Experimental;
  kokkos_allocations = 0;
  tools::set_allocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*, const void*,
                                       std::uint64_t) { ++kokkos_allocations; });
  small.step();
  tools::set_callbacks(tools::EventSet{});
  CHECK(kokkos_allocations == 0);
  CHECK(small.y_is_right());
}

TEST_CASE("gating that is used again allocates nothing") {
  const WithSettings settings({.probe_seconds = never});
  const Mesh mesh(MPI_COMM_WORLD, "ep=4");
  RandomShardings random(9);
  const AnyShardedView logits = spread(random_numbers(random, {40, 5}), mesh, "S(0)");
  const AnyShardedView next = spread(random_numbers(random, {40, 5}, 1), mesh, "S(0)");
  const AnyShardedView d_logits = unwritten({40, 5}, mesh, "S(0)");
  const Kokkos::DefaultExecutionSpace exec;

  const Gating gating({.k = GENERATE(1, 2, 3), .capacity_factor = 0.5});
  gating.forward(exec, logits);
  heap_allocations = 0;
  gating.forward(exec, next);
  gating.backward(exec, gating.weights(), d_logits, 0.01);
  const int allocations = heap_allocations;
  CHECK(gating.dropped() > 0);
  // Kokkos itself allocates for each kernel that it launches.
  if (!detail::has_device && exec.concurrency() == 1) CHECK(allocations == 0);
}

TEST_CASE("gradients and results that are P are left unreduced") {
  SmallLayer small(Mesh(MPI_COMM_WORLD, "dp=2,ep=1,tp=2"), "dp:S(0)");
  small.step();
  const Numbers d_w1 = whole(small.gradients.w1), d_x = whole(small.d_x);
  const AnyShardedView terms = unwritten({12, 3}, small.mesh, "dp:S(0),tp:P");
  const ExpertParameters gradients{.w1 = unwritten({4, 3, 6}, small.mesh, "dp:P,tp:S(2)")};
  const auto sent = small.mesh.traffic().bytes_sent;
  small.layer.backward(small.y, gradients, terms, 0.01);
  CHECK(small.mesh.traffic().bytes_sent == sent);
  CHECK(largest_difference(whole(gradients.w1), d_w1) < 1e-12);
  CHECK(largest_difference(whole(terms), d_x) < 1e-12);
}

TEST_CASE("what is written between forward and backward spoils no gradient") {
  const SmallLayer small(Mesh(MPI_COMM_WORLD, "ep=2,tp=2"));
  small.step();
  const Numbers d_gate = whole(small.gradients.gate), d_x = whole(small.d_x);
  const auto clear = [](const AnyShardedView& view) {
    redistribute(spread(Numbers(view.sharding().global_shape()), view.mesh(), "R"), view);
  };
  const auto backward = [&] { small.layer.backward(small.y, small.gradients, small.d_x, 0.01); };

  small.layer.forward(small.parameters, small.x, small.y);
  clear(small.x);
  clear(small.layer.gating().experts());
  clear(small.parameters.b1);
  backward();
  CHECK(largest_difference(whole(small.gradients.gate), d_gate) < 1e-12);
  CHECK(largest_difference(whole(small.d_x), d_x) < 1e-12);

  const auto member =
      GENERATE(&ExpertParameters::gate, &ExpertParameters::w1, &ExpertParameters::w2);
  const AnyShardedView& weight = small.parameters.*member;
  const auto write_and_go_back = [&](bool writes, double value) {
    if (writes) Kokkos::deep_copy(Kokkos::View<double>(static_cast<double*>(weight.data())), value);
    CHECK_THAT(thrown<Error>(backward), ContainsSubstring(weight.label() + " has been written"));
  };
  write_and_go_back(true, 9);
  small.step();
  MPI_Barrier(MPI_COMM_WORLD);
  // The others hear of one rank's error as they wait for it.
  write_and_go_back(world_rank() == 2, 8);
}

TEST_CASE("a layer notices a write to one of its large experts") {
  const Mesh mesh(MPI_COMM_WORLD, "ep=4");
  const ExpertLayer layer;
  const ExpertParameters parameters = layer.make_parameters(mesh, 32, 16, 64);
  const ShardedView<float**> x("x", mesh, {8, 16}, "S(0)"), y("y", mesh, {8, 16}, "S(0)");
  layer.forward(parameters, x, y);
  fill_normal(slice(parameters.w2, 0, 21, 22), 1);
  const std::string error = thrown<Error>([&] { layer.backward(y, {}, y); });
  if (mesh.rank() == 2) CHECK_THAT(error, ContainsSubstring("w2 has been written"));
}

TEST_CASE("ranks outside a layer's mesh refuse what its members refuse") {
  const SmallLayer small(Mesh(MPI_COMM_WORLD, "ep=2", {3, 1}));
  const AnyShardedView wide = unwritten({12, 4}, small.mesh, "S(0)");
  CHECK_THROWS_AS(small.layer.forward(small.parameters, small.x, wide), ShardingError);
  small.step();
  CHECK_THROWS_AS(small.layer.backward(small.y, small.gradients, wide), ShardingError);
  CHECK_THROWS_AS(small.layer.backward(small.y, small.parameters, {}), ShardingError);
  const Gating& gating = small.layer.gating();
  CHECK_THROWS_AS(gating.backward(wide, wide), ShardingError);
  const ExplicitRedistribution guard;
  CHECK_THROWS_AS(small.layer.forward(small.parameters, redistribute(small.x, "S(1)"), small.y),
                  ImplicitRedistribution);
}

TEST_CASE("a layer's moves obey ExplicitRedistribution") {
  SmallLayer small(Mesh(MPI_COMM_WORLD, "ep=2,tp=2"));
  const auto forward = [&](const char* x, const char* y) {
    const AnyShardedView given = redistribute(small.x, x), result = redistribute(small.y, y);
    return thrown<ImplicitRedistribution>(
        [&] { small.layer.forward(small.parameters, given, result); });
  };
  {
    const ExplicitRedistribution guard({.strict = true});
    small.step();
    CHECK(forward("S(0,sizes=[1,11]),R", "S(0,sizes=[1,11]),P") == "nothing was thrown");
    CHECK_THAT(forward("R,R", "S(0),R"), ContainsSubstring("expert layer would move operand 0"));
  }
  const ExplicitRedistribution guard({.enable = true});
  CHECK(forward("R,R", "S(0),R") == "nothing was thrown");
  CHECK_THAT(forward("S(1),R", "S(0),R"), ContainsSubstring("redistribute(numbers, \"S(0),R\")"));
  CHECK_THAT(forward("S(0),R", "R,R"), ContainsSubstring("its result"));

  // Experts stay where they are dealt.
  ExpertParameters& parameters = small.parameters;
  parameters = {parameters.gate, redistribute(parameters.w1, "BC(0,1),S(2,sizes=[6,0])"),
                redistribute(parameters.b1, "BC(0,1),S(1,sizes=[6,0])"),
                redistribute(parameters.w2, "BC(0,1),S(1,sizes=[6,0])"),
                redistribute(parameters.b2, "BC(0,1),R")};
  small.step();
  CHECK(small.y_is_right());
}

TEST_CASE("one rank's NaN or expert out of range is an error on the whole mesh") {
  const SmallLayer small(Mesh(MPI_COMM_WORLD, "dp=2,ep=2"), "S(0),S(0)");
  Numbers tokens = small.model.x, experts({12, 1});
  tokens(11, 1) = std::nan("");
  const AnyShardedView x = spread(tokens, small.mesh, "S(0),S(0)");
  CHECK_THAT(thrown<Error>([&] { small.layer.forward(small.parameters, x, small.y); }),
             ContainsSubstring("token 11"));
  CHECK_THAT(thrown<Error>([&] { small.layer.backward(small.y, small.gradients, small.d_x); }),
             ContainsSubstring("call forward first"));

  experts(11, 0) = 4;
  const ExpertChoices choices{spread(experts, small.mesh, "S(0),S(0)", element_type_of<int>),
                              spread(experts, small.mesh, "S(0),S(0)")};
  CHECK_THAT(
      thrown<Error>([&] { small.layer.forward(small.parameters, choices, small.x, small.y); }),
      ContainsSubstring("expert 4"));
  small.step();
  CHECK(small.y_is_right());
}

TEST_CASE("a layer refuses what does not fit, and keeps its batch") {
  const SmallLayer small(Mesh(MPI_COMM_WORLD, "ep=4"));
  small.step();
  const auto refusal = [&](auto member, const AnyShardedView& view) {
    ExpertParameters parameters = small.parameters;
    parameters.*member = view;
    return thrown<ShardingError>([&] { small.layer.forward(parameters, small.x, small.y); });
  };
  CHECK_THAT(refusal(&ExpertParameters::w2, small.parameters.w1),
             ContainsSubstring("w2 is 'w1'") && ContainsSubstring("(4, 6, 3)"));
  CHECK_THAT(refusal(&ExpertParameters::gate, {}), ContainsSubstring("gate is unallocated"));
  CHECK_THAT(
      refusal(&ExpertParameters::b2, unwritten({4, 3}, small.mesh, "R", element_type_of<float>)),
      ContainsSubstring("hold f64"));
  CHECK_THAT(refusal(&ExpertParameters::b2, unwritten({4, 3}, Mesh(MPI_COMM_WORLD, "2x2"), "R,R")),
             ContainsSubstring("be on the mesh of"));
  const auto message = [](const auto& call) { return thrown<ShardingError>(call); };
  CHECK_THAT(message([&] { small.layer.forward(small.parameters, small.x, small.x); }),
             ContainsSubstring("not be x"));
  CHECK_THAT(message([&] { small.layer.backward(small.y, small.parameters, small.d_x); }),
             ContainsSubstring("not be gate"));
  CHECK_THAT(message([&] { small.layer.backward(small.y, {}, {}, small.d_x); }),
             ContainsSubstring("takes no d_weights"));
  CHECK_THAT(message([] { ExpertLayer({.tensor_axis = "ep"}); }), ContainsSubstring("two axes"));

  const Numbers d_x = whole(small.d_x);
  small.layer.backward(small.y, {}, small.y, 0.01);
  CHECK(whole(small.y).values == d_x.values);
}

TEST_CASE("with checking on, ranks that pass a layer other options are told so") {
  const WithSettings settings({.check = true});
  const SmallLayer small(Mesh(MPI_COMM_WORLD, "ep=2,tp=2"));
  small.step();
  CHECK(small.y_is_right());
  const ExpertLayer other({.activation = world_rank() == 2 ? Activation::gelu : Activation::relu});
  CHECK_THAT(thrown<ShardingError>([&] { other.forward(small.parameters, small.x, small.y); }),
             ContainsSubstring("rank 2 differs"));
}

TEST_CASE("ranks outside the mesh pass through gating and a layer") {
  const SmallLayer small(Mesh(MPI_COMM_WORLD, "ep=3", {3, 0, 2}));
  small.step();
  CHECK(small.y_is_right() == small.mesh.contains_me());
  const Gating gating;
  gating.forward(small.x);
  gating.backward(gating.weights(), small.d_x);
  CHECK(gating.expert_counts().size() == (small.mesh.contains_me() ? 3U : 0U));
  CHECK(gating.weights().local_extent(0) == (small.mesh.contains_me() ? 4 : 0));
}

TEST_CASE("ranks outside the mesh get a routing of empty pieces") {
  const SmallLayer small(Mesh(MPI_COMM_WORLD, "ep=3", {3, 0, 2}));
  small.step();
  const AnyShardedView weights = small.layer.gating().weights();
  CHECK(weights.sharding() == Sharding(small.mesh.shape(), {12, 2}, "S(0)"));

  // They do not know the shape of these logits.
  const int tokens = small.mesh.contains_me() ? 1 + small.mesh.rank() : 0;
  const Kokkos::View<float**> own("own", tokens, 4);
  const Gating gating({.k = 2});
  gating.forward(from_local(own, small.mesh, "S(0)"));
  CHECK_NOTHROW(gating.routing());
  CHECK(gating.dense().dispatch_mask.local_extent(0) == tokens);
  CHECK(redistribute(gating.experts(), Mesh(MPI_COMM_WORLD, "4"), "R").extent(0) == 6);
}

TEST_CASE("a gradient that is still on the next stage is refused on both stages") {
  const Mesh mesh(MPI_COMM_WORLD, "pp=2,ep=2");
  const SmallLayer small(mesh.slice("pp", 0));
  small.step();
  const AnyShardedView d_y = unwritten({12, 3}, mesh.slice("pp", 1), "S(0)");
  CHECK_THROWS_AS(small.layer.backward(d_y, small.gradients, small.d_x), Error);
}

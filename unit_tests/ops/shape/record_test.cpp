// What a graph takes from the records: dim rules, gradients, and kernels that do not allocate.
#include <support/counted_heap.hpp>
#include <support/test.hpp>

#include "step.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

/// Runs each operation at once.
class Runner final : public detail::Recorder {
 public:
  Value keep(const AnyShardedView& view) {
    views_.push_back(view);
    return value(static_cast<int>(views_.size()) - 1);
  }
  const AnyShardedView& operator[](const Value& value) const { return views_[value.id()]; }

  Indices shape(int id) const override { return views_[id].sharding().global_shape(); }
  ElementType element_type(int id) const override { return views_[id].element_type(); }
  Value apply(detail::OperationPtr operation, const std::vector<Value>& inputs) override {
    std::vector<AnyShardedView> views;
    for (const Value& input : inputs) views.push_back((*this)[input]);
    return keep(detail::run_operation({}, operation, views, nullptr));
  }
  Value ones(const Indices& /*shape*/, ElementType /*type*/) override { return {}; }
  Value identity_matrix(std::int64_t /*extent*/, ElementType /*type*/) override { return {}; }

 private:
  std::vector<AnyShardedView> views_;
};

void check_gradient(const Step& step, const Mesh& mesh, const Sharding& of_input,
                    const Sharding& of_gradient) {
  INFO(of_input << ", " << step.record()->name() << ", " << of_gradient);
  const auto runner = std::make_shared<Runner>();
  const Indices& shape = of_input.global_shape();
  const std::vector inputs{runner->keep(spread(iota(shape), mesh, of_input))};
  const Dense weights = numbered(step.shape, 1);
  Dense expected{shape, std::vector<Number>(Step::elements_of(shape))};
  const Indices sources = step.sources(shape);
  for (std::size_t i = 0; i < sources.size(); ++i) expected.values[sources[i]] += weights.values[i];
  const Value gradient = step.record()->gradient(
      inputs, step(inputs[0]), runner->keep(spread(weights, mesh, of_gradient)), 0);
  REQUIRE((gradient ? holds((*runner)[gradient], expected) : sources.empty()));
}

/// "01>0;" says that the input's dims 0 and 1 become the result's dim 0. A star is a repetition.
std::string regroupings_of(const Step& step, const Indices& shape) {
  const detail::DimRule rule = step.record()->dim_rule({&shape, 1});
  std::string text;
  for (const auto& [from, to] : rule.regroupings) {
    for (const int label : from) {
      const auto dim = std::ranges::find(rule.inputs[0], label, &detail::DimRule::Dim::label);
      text += dim == rule.inputs[0].end() ? "*" : std::to_string(dim - rule.inputs[0].begin());
    }
    text += '>';
    for (const int label : to) {
      text += std::to_string(std::ranges::find(rule.result, label) - rule.result.begin());
    }
    text += ';';
  }
  return text;
}

}  // namespace

TEST_CASE("gradients add each weight to the element that it came from", "[gradient]") {
  const Mesh world(MPI_COMM_WORLD, "-1");  // It keeps the set-up that all meshes share.
  for (int seed = 0; seed < 200; ++seed) {
    RandomShardings random(seed);
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(world_size()));
    const Sharding input = random.sharding(mesh.shape(), random.shape(3, 7));
    const Step step = random_step(random, input.global_shape());
    if (step.op == "view") continue;
    check_gradient(step, mesh, input, random.sharding(mesh.shape(), step.shape, ReduceOp::sum));
  }
  const Step widest{"repeat", {3, 1, 1, 1, 1, 1, 1, 2}, {6, 1, 1, 1, 1, 1, 1, 6}};
  check_gradient(widest, world, {world.shape(), {2, 1, 1, 1, 1, 1, 1, 3}, "S(0)"},
                 {world.shape(), widest.shape, "S(0)"});
}

TEST_CASE("the gradients of slice and concat keep the forward cuts") {
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const auto runner = std::make_shared<Runner>();
  const Dense whole = iota({24});
  const std::vector fused{runner->keep(spread(whole, mesh, "SS(0,3)"))};
  std::vector<Value> parts;
  Value joined;
  Value second;
  Value padded;
  const auto forth_and_back = [&] {
    for (int k = 0; k < 3; ++k) parts.push_back(slice(fused[0], 0, 8 * k, 8 * k + 8));
    joined = concat(parts);
    second = detail::concat_operation(0)->gradient(parts, joined, joined, 1);
    padded = detail::slice_operation(0, 8, 16, 1)->gradient(fused, parts[1], second, 0);
  };
  CHECK(received_during(mesh, forth_and_back) == 0);
  CHECK(holds((*runner)[joined], whole));
  CHECK(holds((*runner)[second], iota({8}, 8)));
  CHECK((*runner)[padded].sharding() == (*runner)[fused[0]].sharding());
}

TEST_CASE("dims are regrouped finely, and by position where that is known", "[serial]") {
  CHECK(regroupings_of({"reshape", {6, 5, 2, 2}, {}}, {2, 3, 5, 4}) == "01>0;3>23;");
  CHECK(regroupings_of({"flatten", {0, 1}, {}}, {7, 1, 1}) == "01>0;");
  CHECK(regroupings_of({"squeeze", {1}, {}}, {1, 1, 1}) == "1>;");
  CHECK(regroupings_of({"unsqueeze", {0}, {}}, {1, 1}) == ">0;");
  CHECK(regroupings_of({"repeat", {4, 1, 2}, {}}, {3, 3}) == "*1>2;");
  const std::vector<Indices> shapes{{4, 5}};
  CHECK(detail::slice_operation(1, 0, 9, 1)->dim_rule(shapes).coupled == 0);
  CHECK(detail::slice_operation(1, 1, 9, 1)->dim_rule(shapes).coupled == 2);
}

TEST_CASE("a reserved kernel allocates nothing") {
  const WithSettings settings({.probe_seconds = never});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  const Step step =
      GENERATE(Step{"reshape", {12, 11}, {12, 11}}, Step{"view", {132}, {132}},
               Step{"reshape", {11, 3, 4}, {11, 3, 4}}, Step{"transpose", {0, 1}, {12, 11}},
               Step{"repeat", {2, 2}, {22, 24}}, Step{"expand", {2, 11, 12}, {2, 11, 12}},
               Step{"slice", {0, 1, 9, 2}, {4, 12}});
  const bool is_left = GENERATE(false, true);
  const auto order = [&](std::size_t dims) {
    return is_left ? Order::left(static_cast<int>(dims)) : Order::right(static_cast<int>(dims));
  };
  const AnyShardedView x = spread(iota({11, 12}), mesh, "S(0)", {.order = order(2)});
  const detail::OperationPtr operation = step.record();
  const Sharding result = operation->shardings({{x.sharding()}, {x.element_type()}, {}}).result;
  const detail::Into output =
      into(spread(iota(step.shape), mesh, result, {.order = order(step.shape.size())}));
  const std::array inputs{&x};
  const detail::Call call{inputs, &output, operation.get()};
  const auto kernel = operation->kernel(call);
  kernel->reserve(call);
  const Kokkos::DefaultExecutionSpace exec;
  kernel->run(exec, call);  // The first move of a process sets up its workspace.
  heap_allocations = 0;
  kernel->run(exec, call);
  const int allocations = heap_allocations;
  exec.fence();
  // Kokkos itself allocates the label of each kernel that it launches.
  if (!detail::has_device && exec.concurrency() == 1) CHECK(allocations == 0);
  CHECK(holds(output.output, step.expected(iota({11, 12}))));
}

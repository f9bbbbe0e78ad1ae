// Seeded random programs under random shardings, against their nodes run one by one on one rank.
#include <cstdlib>

#include "helpers.hpp"
#include "recording.hpp"

using namespace ostraka;
using namespace ostraka::test;

namespace {

/// Grows a graph of bounded real values. It has no comparison or kink, which rounding could flip.
class RandomProgram {
 public:
  RandomProgram(RandomShardings& random, const MeshShape& mesh) : random_(random), mesh_(mesh) {
    leaf({random.between(1, 6), random.between(1, 6)});
    leaf(random.shape(3, 5));
    for (int count = random.between(3, 10); count > 0; --count) {
      const Value next = grow(pick());
      if (next.dims() <= 4 && numbered(next.shape(), 0).values.size() < 500)
        values_.push_back(next);
    }
    output(values_.back());
    output(pick());

    Value loss = sum(tanh(values_.back()));
    loss = loss + sum(pick());
    const Values slopes = gradients(loss, leaves);
    for (std::size_t k = 0; k < leaves.size(); ++k) {
      if (random.one_in(2)) output(slopes[k]);
      const int update = random.between(0, 4);
      if (update == 0) graph.update(leaves[k], slopes[k], -0.25, 1);
      if (update == 1) graph.update(leaves[k], leaves[k] - 0.25 * slopes[k]);
      if (update == 2) graph.update(leaves[k], like(leaves[k].shape()));
    }
  }

  Graph graph;
  Values leaves;
  std::vector<NamedSharding> shardings;

 private:
  Value pick() {
    const int last = static_cast<int>(values_.size()) - 1;
    return values_[random_.between(random_.one_in(2) ? std::max(last - 1, 0) : 0, last)];
  }

  Sharding any_sharding(const Indices& shape) {
    return random_.one_in(3)
               ? random_.sharding(mesh_, shape, random_.one_in(3) ? ReduceOp::avg : ReduceOp::sum)
               : random_.sharding(mesh_, shape);
  }

  Value leaf(const Indices& shape) {
    const std::string name = "x" + std::to_string(leaves.size());
    leaves.push_back(random_.one_in(2) ? graph.input<double>(name, shape)
                                       : graph.parameter<double>(name, shape));
    shardings.emplace_back(name, any_sharding(shape));
    return values_.emplace_back(leaves.back());
  }

  /// A value of that shape, if the graph has one.
  Value like(const Indices& shape) {
    Values alike;
    for (const Value& value : values_) {
      if (value.shape() == shape) alike.push_back(value);
    }
    return alike.empty() ? Value() : alike[random_.between(0, static_cast<int>(alike.size()) - 1)];
  }

  Value partner(const Indices& shape) {
    const Value known = like(shape);
    return known && !random_.one_in(3) ? known : leaf(shape);
  }

  void output(const Value& value) {
    const std::string name = "y" + std::to_string(outputs_++);
    graph.output(name, value);
    if (random_.one_in(2)) shardings.emplace_back(name, any_sharding(value.shape()));
  }

  Value grow(const Value& a) {
    Indices shape = a.shape();
    if (shape.empty()) return a * pick();
    const int dim = random_.between(0, a.dims() - 1);
    const std::int64_t extent = shape[dim];
    const int choice = random_.between(0, 19);
    switch (extent == 0 && choice >= 16 ? 0 : choice) {
      case 0:
        return a + partner(shape);
      case 1:
        return a * partner({shape.begin() + dim, shape.end()});
      case 2:
        shape[dim] = 1;
        return partner(shape) - a;
      case 3:
        return tanh(a);
      case 4:
        return gelu(a) / (1 + a * a);
      case 5:
        return 0.5 * a + 1;
      case 6:
      case 7:
        return einsum("...i,ij->...j", a, partner({shape.back(), random_.between(1, 5)}));
      case 8:
        return einsum("i...,i...->...", a, partner(shape));
      case 9:
        return sum(a, dim, random_.one_in(2));
      case 10:
        return transpose(a, 0, dim);
      case 11:
        return flatten(a, random_.between(0, dim), dim);
      case 12:
        if (random_.one_in(2)) return reshape(a, Indices(shape.rbegin(), shape.rend()));
        shape.insert(shape.begin(), 2);
        return random_.one_in(2) ? expand(a, shape) : repeat(a, Indices(a.dims(), 2));
      case 13:
        return slice(a, dim, extent / 3, extent, random_.between(1, 2));
      case 14:
        shape[dim] = random_.between(1, 3);
        return concat({a, partner(shape)}, dim);
      case 15:
        return redistribute(a, any_sharding(shape));
      case 16:
        return mean(a, dim);
      case 17:
        return random_.one_in(2) ? softmax(a, dim) : log_softmax(a, dim);
      case 18:
        return norm(exp(tanh(a)), dim);
      default:
        return prod(tanh(a) + 1.25, dim);
    }
  }

  RandomShardings& random_;
  const MeshShape& mesh_;
  Values values_;
  int outputs_ = 0;
};

/// Runs each node eagerly. `state` has the inputs; it gets the outputs and the updates.
void interpret(const Graph& graph, const Mesh& alone, std::map<std::string, Dense>& state) {
  using Kind = detail::GraphNode::Kind;
  const detail::Recording& recording = detail::recording_of(graph);
  std::vector<AnyShardedView> views;
  for (const detail::GraphNode& node : recording.nodes) {
    std::vector<AnyShardedView> inputs;
    for (const int input : node.inputs) inputs.push_back(views[input]);
    if (node.operation) {
      views.push_back(node.is_constraint()
                          ? inputs[0]
                          : detail::run_operation({}, node.operation, Fields(inputs), nullptr));
      continue;
    }
    Dense value = node.is_supplied() ? state.at(node.name) : numbered(node.shape, 0);
    for (std::size_t i = 0; i < value.values.size() && !node.is_supplied(); ++i) {
      value.values[i] = node.kind == Kind::ones ||
                        (node.kind == Kind::identity_matrix && i % (node.shape[0] + 1) == 0);
    }
    views.push_back(spread(value, alone, "R", {node.type}));
  }
  for (const auto& output : recording.outputs) state[output.name] = collect(views[output.node]);
  for (const auto& update : recording.updates) {
    const Dense fresh = collect(views[update.node]);
    std::vector<Number>& old = state.at(recording.nodes[update.target].name).values;
    for (std::size_t i = 0; i < old.size(); ++i) {
      old[i] = update.alpha.real * fresh.values[i] + update.beta.real * old[i];
    }
  }
}

}  // namespace

TEST_CASE("random programs under random shardings equal the one-rank result", "[property]") {
  const char* const more = std::getenv("OSTRAKA_TEST_PROGRAMS");
  const Mesh alone(MPI_COMM_SELF, "1");
  for (int seed = 0; seed < (more != nullptr ? std::atoi(more) : 60); ++seed) {
    RandomShardings random(seed);
    const int ranks = random.one_in(4) ? random.between(1, world_size()) : world_size();
    const MeshShape shape = random.mesh(ranks);
    const Mesh mesh(MPI_COMM_WORLD, shape, random.rank_list(ranks, world_size()));
    const RandomProgram made(random, shape);
    INFO("seed " << seed << "\n" << made.graph);
    const Program program = compile(made.graph, mesh, made.shardings,
                                    {.bucket_bytes = random.one_in(2) ? 1 << 20 : 100});
    INFO(program.explain());

    std::map<std::string, Dense> state;
    for (std::size_t k = 0; k < made.leaves.size(); ++k) {
      const std::string name = "x" + std::to_string(k);
      set(program, name, state[name] = random_dense(random, made.leaves[k].shape()));
    }
    for (int step = 0; step < 2; ++step) {
      run_and_count(program, mesh);
      interpret(made.graph, alone, state);
      for (const auto& [name, expected] : state) {
        INFO(name << " after step " << step);
        const AnyShardedView view = program[name];

        if (mesh.contains_me()) CHECK(relative_error(collect(view), expected) < 1e-8);
        // The next step gets other Views, some with other strides.
        const Order order = random.one_in(3) ? Order::left(view.dims()) : Order();
        const Storage storage{view.element_type(), order, random.one_in(3) ? 1 : 0};
        program.bind(name, spread(expected, mesh, view.sharding(), storage));
      }
    }
  }
}

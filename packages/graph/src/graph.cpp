#include <algorithm>
#include <ostraka/ops/elementwise.hpp>

#include "ops/adamw_operation.hpp"
#include "recording.hpp"
#include "view/describe.hpp"

namespace ostraka {
namespace {

using detail::GraphNode;
using detail::Recording;

void require_free_name(const Recording& recording, const std::string& name) {
  if (name.empty()) throw Error("a graph's inputs, parameters and outputs need names");
  const auto has_it = [&](const GraphNode& node) {
    return node.is_supplied() && node.name == name;
  };
  if (std::ranges::any_of(recording.nodes, has_it) ||
      std::ranges::count(recording.outputs, name, &Recording::Output::name) > 0) {
    throw Error("the graph already has an input, parameter or output named '" + name + "'");
  }
}

void require_updatable(const Recording& recording, const Value& target, const Value& value) {
  const GraphNode& old = recording.nodes[recording.id_of(target, "update")];
  const GraphNode& fresh = recording.nodes[recording.id_of(value, "update")];
  const auto refuse = [&](const std::string& problem) {
    throw ShardingError("update of " + recording.describe(target.id()) + ": " + problem);
  };
  if (!old.is_supplied()) refuse("only inputs and parameters can be updated");
  if (old.shape != fresh.shape || old.type != fresh.type) {
    refuse("it is " + describe_type(old) + ", but the new value is " + describe_type(fresh));
  }
  if (old.state_of >= 0 ||
      std::ranges::count(recording.updates, target.id(), &Recording::Update::target) > 0) {
    refuse("it has an update already; combine the two");
  }
}

}  // namespace

Recording& detail::recording_of(const Graph& graph) { return *graph.recording_; }

Graph::Graph() : recording_(std::make_shared<Recording>()) {}

Value Graph::input(const std::string& name, const Shape& shape, ElementType type) {
  require_free_name(*recording_, name);
  return recording_->add({GraphNode::Kind::input, shape.values(), type, name});
}

Value Graph::parameter(const std::string& name, const Shape& shape, ElementType type) {
  require_free_name(*recording_, name);
  return recording_->add({GraphNode::Kind::parameter, shape.values(), type, name});
}

Value Graph::zeros(const Shape& shape, ElementType type) {
  return recording_->add({GraphNode::Kind::zeros, shape.values(), type});
}

Value Graph::ones(const Shape& shape, ElementType type) {
  return recording_->ones(shape.values(), type);
}

Value Graph::identity_matrix(std::int64_t extent, ElementType type) {
  return recording_->identity_matrix(extent, type);
}

Value Graph::arange(std::int64_t n, ElementType type) {
  return recording_->add({GraphNode::Kind::arange, {n}, type});
}

void Graph::output(const std::string& name, const Value& value) {
  require_free_name(*recording_, name);
  recording_->outputs.push_back({name, recording_->id_of(value, "output")});
}

void Graph::update(const Value& target, const Value& value, detail::Multiplier alpha,
                   detail::Multiplier beta) {
  require_updatable(*recording_, target, value);
  recording_->updates.push_back({target.id(), value.id(), alpha, beta});
}

void Graph::adamw(const std::vector<Value>& weights, const std::vector<Value>& slopes,
                  const Value& step, const AdamWOptions& options, const Value& lr) {
  if (weights.size() != slopes.size())
    throw ShardingError("adamw: give one gradient for each weight");
  const detail::OperationPtr operation = detail::adamw_operation(options, {});
  constexpr std::array suffixes{".exp_avg", ".exp_avg_sq"};
  for (auto weight = weights.begin(); weight != weights.end(); ++weight) {
    require_updatable(*recording_, *weight, slopes[weight - weights.begin()]);
    const std::string& name = recording_->nodes[weight->id()].name;
    detail::with_subject(
        [&] { return "adamw of " + detail::in_quotes(name); },
        [&] {
          if (std::ranges::count(weights.begin(), weight, weight->id(), &Value::id) > 0)
            throw ShardingError("it is listed twice");
          operation->result_type(std::vector(4, weight->element_type()));
        });
    for (const char* suffix : suffixes) require_free_name(*recording_, name + suffix);
  }
  std::vector<int> numbers;
  for (const Value* number : {&step, &lr}) {
    if (number == &lr && !lr) break;
    if (number->dims() > 0) throw ShardingError("adamw: the step and the rate must be scalars");
    numbers.push_back(recording_->id_of(cast<double>(*number), "adamw"));
  }

  for (std::size_t k = 0; k < weights.size(); ++k) {
    Recording::Update update{weights[k].id(), slopes[k].id(), 1, 0, operation};
    for (const char* suffix : suffixes) {
      const Value mean = parameter(recording_->nodes[update.target].name + suffix,
                                   weights[k].shape(), weights[k].element_type());
      recording_->nodes[mean.id()].state_of = update.target;
      update.further_inputs.push_back(mean.id());
    }
    update.further_inputs.insert(update.further_inputs.end(), numbers.begin(), numbers.end());
    recording_->updates.push_back(std::move(update));
  }
}

Value Graph::name(const std::string& name, const Value& value) {
  GraphNode& node = recording_->nodes[recording_->id_of(value, "name")];
  if (node.is_supplied()) throw Error(recording_->describe(value.id()) + " cannot be renamed");
  node.name = name;
  return value;
}

std::vector<Value> Graph::parameters() const {
  std::vector<Value> values;
  for (int id = 0; id < recording_->size(); ++id) {
    if (recording_->nodes[id].kind == GraphNode::Kind::parameter) {
      values.push_back(recording_->value(id));
    }
  }
  return values;
}

}  // namespace ostraka

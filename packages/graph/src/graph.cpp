#include <algorithm>

#include "recording.hpp"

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

void Graph::output(const std::string& name, const Value& value) {
  require_free_name(*recording_, name);
  recording_->outputs.push_back({name, recording_->id_of(value, "output")});
}

void Graph::update(const Value& target, const Value& value, detail::Multiplier alpha,
                   detail::Multiplier beta) {
  const GraphNode& old = recording_->nodes[recording_->id_of(target, "update")];
  const GraphNode& fresh = recording_->nodes[recording_->id_of(value, "update")];
  const auto refuse = [&](const std::string& problem) {
    throw ShardingError("update of " + recording_->describe(target.id()) + ": " + problem);
  };
  if (!old.is_supplied()) refuse("only inputs and parameters can be updated");
  if (old.shape != fresh.shape || old.type != fresh.type) {
    refuse("it is " + describe_type(old) + ", but the new value is " + describe_type(fresh));
  }
  if (std::ranges::count(recording_->updates, target.id(), &Recording::Update::target) > 0) {
    refuse("it has an update already; combine the two");
  }
  recording_->updates.push_back({target.id(), value.id(), alpha, beta});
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

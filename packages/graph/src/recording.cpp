#include "recording.hpp"

#include "view/describe.hpp"

namespace ostraka::detail {

std::string GraphNode::what() const {
  constexpr std::array kinds{"input", "parameter", "zeros", "ones", "identity_matrix", "arange"};
  return operation ? operation->name() : kinds[static_cast<int>(kind)];
}

std::string describe_type(const GraphNode& node) {
  return to_string(node.type) + " " + to_string(node.shape);
}

Value Recording::add(GraphNode node) {
  with_subject([&] { return node.what() + (node.name.empty() ? "" : " " + in_quotes(node.name)); },
               [&] { Sharding({}, node.shape, PlacementSpec()).check_bytes(node.type.bytes); });
  node.is_activation = node.kind == GraphNode::Kind::input;
  for (const int input : node.inputs) {
    node.is_activation = node.is_activation || nodes[input].is_activation;
    node.is_backward = node.is_backward || nodes[input].is_backward;
  }
  nodes.push_back(std::move(node));
  return value(size() - 1);
}

Value Recording::apply(std::shared_ptr<const Operation> operation,
                       const std::vector<Value>& inputs) {
  GraphNode node;
  node.operation = std::move(operation);
  std::vector<Extents> shapes;
  std::vector<ElementType> types;
  for (const Value& input : inputs) {
    node.inputs.push_back(input.id());
    shapes.push_back(shape(input.id()));
    types.push_back(element_type(input.id()));
  }
  const auto subject = [&] {
    std::string text = node.what();
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      text += (k == 0 ? " of " : ", ") + in_quotes(reference(node.inputs[k])) + " " +
              to_string(shapes[k]);
    }
    return text;
  };
  with_subject(subject, [&] {
    node.shape = node.operation->result_shape(shapes);
    node.type = node.operation->result_type(types);
  });
  return add(std::move(node));
}

Value Recording::ones(const Extents& shape, ElementType type) {
  return add({GraphNode::Kind::ones, shape, type});
}

Value Recording::identity_matrix(std::int64_t extent, ElementType type) {
  return add({GraphNode::Kind::identity_matrix, {extent, extent}, type});
}

int Recording::id_of(const Value& value, const std::string& caller) const {
  if (&recorder_of(value) != this) throw Error(caller + ": a value belongs to another graph");
  return value.id();
}

DimRule Recording::dim_rule(int id) const {
  std::vector<Extents> shapes;
  for (const int input : nodes[id].inputs) shapes.push_back(shape(input));
  return nodes[id].operation->dim_rule(shapes);
}

std::string Recording::reference(int id) const {
  return nodes[id].name.empty() ? "%" + std::to_string(id) : nodes[id].name;
}

std::string Recording::describe(int id) const {
  const GraphNode& node = nodes[id];
  if (node.is_supplied()) return node.what() + " " + node.name;
  std::string text = reference(id) + " = " + node.what();
  for (std::size_t k = 0; k < node.inputs.size(); ++k) {
    text += (k == 0 ? " [" : ", ") + reference(node.inputs[k]);
  }
  return node.inputs.empty() ? text : text + "]";
}

}  // namespace ostraka::detail

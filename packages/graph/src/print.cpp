#include <sstream>

#include "recording.hpp"

namespace ostraka {
namespace {

std::string number_text(const detail::Multiplier& number) {
  std::ostringstream text;
  if (number.imaginary != 0) {
    text << std::complex(number.real, number.imaginary);
  } else {
    text << number.real;
  }
  return text.str();
}

std::string update_text(const detail::Recording& recording,
                        const detail::Recording::Update& update) {
  const std::string target = recording.reference(update.target);
  const std::string value = recording.reference(update.node);
  if (update.operation)
    return "update " + target + " by " + update.operation->name() + " [" + value + "]";
  if (detail::Into{{}, update.alpha, update.beta}.is_plain()) {
    return "update " + target + " = " + value;
  }
  return "update " + target + " = " + number_text(update.alpha) + " * " + value + " + " +
         number_text(update.beta) + " * " + target;
}

/// Graphviz reads quotes, backslashes and HTML entities in a label.
std::string escaped_for_dot(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

}  // namespace

std::string to_string(const Graph& graph) {
  const detail::Recording& recording = detail::recording_of(graph);
  std::string text;
  for (int id = 0; id < recording.size(); ++id) {
    const detail::GraphNode& node = recording.nodes[id];
    text += recording.describe(id) + " : " + describe_type(node);
    if (node.is_whole_gradient) text += ", gradient of " + recording.reference(node.gradient_of);
    text += '\n';
  }
  for (const auto& output : recording.outputs) {
    text += "output " + output.name + " = " + recording.reference(output.node) + '\n';
  }
  for (const auto& update : recording.updates) text += update_text(recording, update) + '\n';
  return text;
}

std::ostream& operator<<(std::ostream& out, const Graph& graph) { return out << to_string(graph); }

std::string to_graphviz(const Graph& graph) {
  const detail::Recording& recording = detail::recording_of(graph);
  std::ostringstream out;
  out << "digraph {\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n";
  int boxes = 0;
  const auto box = [&](const std::string& title, const std::string& below, const char* colour) {
    out << "  n" << boxes << " [label=\"" << escaped_for_dot(title);
    if (!below.empty()) out << "\\n" << below;
    out << "\", fillcolor=" << colour << "];\n";
    return boxes++;
  };
  const auto edge = [&](int from, int to, const char* style = "") {
    out << "  n" << from << " -> n" << to << style << ";\n";
  };
  for (int id = 0; id < recording.size(); ++id) {
    const detail::GraphNode& node = recording.nodes[id];
    if (node.is_supplied()) {
      box(recording.describe(id), describe_type(node), "lightblue");
      continue;
    }
    box(recording.reference(id) + " = " + node.what(), describe_type(node),
        node.is_backward ? "bisque" : "white");
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      edge(node.inputs[k], id, k > 0 && node.is_constraint() ? " [style=dotted]" : "");
    }
  }
  for (const auto& output : recording.outputs) {
    edge(output.node, box("output " + output.name, "", "palegreen"));
  }
  for (const auto& update : recording.updates) {
    edge(update.node, box(update_text(recording, update), "", "palegreen"));
  }
  out << "}\n";
  return out.str();
}

}  // namespace ostraka

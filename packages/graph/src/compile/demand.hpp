#pragma once

#include "recording.hpp"

namespace ostraka::detail::compiled {

/// Which nodes the outputs and updates depend on, for their elements or for their shardings.
struct Demand {
  explicit Demand(const Recording& recording)
      : is_needed(recording.size()), reads(recording.size()), reader(recording.size(), -1) {
    const auto read = [&](int id, int by) {
      is_needed[id] = true;
      ++reads[id];
      reader[id] = by;
    };
    for (const auto& output : recording.outputs) read(output.node, -1);
    for (const auto& update : recording.updates) {
      read(update.node, -1);
      for (const int input : update.further_inputs) read(input, -1);
    }
    for (int id = recording.size() - 1; id >= 0; --id) {
      const GraphNode& node = recording.nodes[id];
      if (node.is_supplied()) is_needed[id] = true;
      if (!is_needed[id]) continue;
      if (node.gradient_of >= 0) is_needed[node.gradient_of] = true;
      for (std::size_t k = 0; k < node.inputs.size(); ++k) {
        is_needed[node.inputs[k]] = true;
        if (k == 0 || !node.is_constraint()) read(node.inputs[k], id);
      }
    }
  }

  std::vector<bool> is_needed;
  std::vector<int> reads;
  std::vector<int> reader;  ///< One of them; -1 for an output or an update.
};

}  // namespace ostraka::detail::compiled

/// @file
/// Every member of the mesh makes these calls alike, but they are collective only if checking is
/// on. Shardings that do not fit, or a graph with no output and no update, are a `ShardingError`.
#pragma once

#include <ostraka/graph/batch_dim_analyzer.hpp>
#include <ostraka/graph/program.hpp>
#include <ostraka/io/named_sharding.hpp>

namespace ostraka {

/// For `compile` and `data_parallel`.
struct CompileOptions {
  /// Where the program's tensors lie, unless Views are given: then it is where those do.
  Space space = Space::device;
  /// Smaller reductions of gradients and outputs are joined until they have this many bytes.
  std::int64_t bucket_bytes = 1 << 20;
};

/// Plans the graph as it is now. Inputs and parameters that are not listed are `R`; outputs that
/// are not listed stay as they are computed, with `R` in place of `P`.
///
/// Every member of the mesh calls it alike; it sends nothing unless checking is on. An
/// `ExplicitRedistribution` applies here, to operations that do not come from `gradients`, and not
/// when the program runs.
Program compile(const Graph& graph, const Mesh& mesh,
                const std::vector<NamedSharding>& shardings = {},
                const CompileOptions& options = {});

/// Compiles with the batch cut along `axis`, as the analyzer places its inputs and the nodes that
/// were set by hand. The batch stays cut. A weight that `shardings` cuts along that axis is
/// gathered for each use, and its gradient is reduce-scattered.
Program data_parallel(const BatchDimAnalyzer& analyzer, const Mesh& mesh, std::string_view axis,
                      const std::vector<NamedSharding>& shardings = {},
                      const CompileOptions& options = {});

/// The same for a batch along dim 0 of each input.
Program data_parallel(const Graph& graph, const Mesh& mesh, std::string_view axis,
                      const std::vector<NamedSharding>& shardings = {},
                      const CompileOptions& options = {});

}  // namespace ostraka

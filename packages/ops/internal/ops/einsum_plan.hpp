// How an einsum runs across ranks. It is a pure function of global facts, and needs no MPI.
#pragma once

#include <cstdint>
#include <optional>
#include <ostraka/ops/einsum_cost.hpp>
#include <ostraka/ops/einsum_options.hpp>
#include <ostraka/plan/cost.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <string>
#include <vector>

#include "ops/operation.hpp"

namespace ostraka::detail {

struct EinsumProblem {
  DimRule rule;
  Linearity linearity = Linearity::in_each;
  std::vector<Sharding> operands;
  std::optional<Sharding> output;
  std::int64_t element_bytes = 8;
  EinsumOptions options;
  std::int64_t workspace_bytes = 0;
  CostModel model;
  Space space = Space::host;
  MovePolicy policy{};
};

/// What it takes to get a tensor from one sharding to another.
enum class Change {
  none,
  sliced,  ///< Each rank's new piece is a box of its old one, and is read in place.
  copied,  ///< Each rank copies from its own piece.
  sent
};

inline constexpr int no_label = -1;

/// An input or the result of a step.
struct StepTensor {
  bool streamed() const { return change == Change::copied || change == Change::sent; }

  int id = 0;               ///< The operands come first, then each step's result.
  std::vector<int> labels;  ///< For each dim; `no_label` if it broadcasts.
  Sharding stored;          ///< Before and after the step.
  Sharding used;            ///< As the arithmetic reads or writes it.
  Change change = Change::none;
};

/// A label that is worked through in ranges of `width` global indices.
struct Split {
  int label = 0;
  std::int64_t width = 0;
};

/// Nested loops, the outermost first.
using Splits = std::vector<Split>;

/// One tensor from one or two others.
struct EinsumStep {
  std::vector<StepTensor> inputs;
  StepTensor result;
  Splits panels;            ///< The parts in which streamed tensors move.
  std::int64_t offset = 0;  ///< Of an intermediate result, in bytes from the first of them.
};

struct EinsumPlan {
  const Sharding& result() const { return steps.back().result.stored; }

  EinsumProblem problem;
  std::vector<EinsumStep> steps;
  Splits slices;  ///< All steps run once for each slice.
  // Bounds for every rank.
  std::int64_t intermediate_bytes = 0;
  std::int64_t panel_bytes = 0;
};

/// Throws `ShardingError`. It estimates costs, so its time hardly grows with the mesh.
EinsumPlan plan_einsum(EinsumProblem problem);

/// Its time grows with the size of the mesh.
EinsumCost einsum_cost(const EinsumPlan& plan);

/// The arithmetic of a step's busiest rank, in one slice of all. Dims that an `ignored` axis cuts
/// count as even.
Effort effort_of(const EinsumProblem& problem, const EinsumStep& step, unsigned ignored_axes = 0);
/// Of all steps and slices.
Effort effort_of(const EinsumPlan& plan);

/// For people. `kernels` has a line for each step, and `title` follows the summary.
std::string explain(const EinsumPlan& plan, const std::vector<std::string>& kernels,
                    const std::string& title = {});

}  // namespace ostraka::detail

// A graph as a list of steps on sharded tensors. All ranks have the same plan.
#pragma once

#include <map>
#include <ostraka/graph/compile.hpp>
#include <set>

#include "ops/piece_operation.hpp"
#include "recording.hpp"
#include "sharding/grid.hpp"

namespace ostraka::detail::compiled {

/// A value in one sharding.
struct Slot {
  enum class Home {
    pool,  ///< A buffer that is used again, or the memory of the slot that it is a view of.
    port,
    constant,
    bucket,
    window  ///< A part of a bucket.
  };

  std::string label;
  Sharding sharding;
  ElementType type;
  Home home = Home::pool;
  /// The slot whose memory it is or may be, depending on strides; otherwise itself.
  int base = 0;
  std::int64_t offset = 0;     ///< Of a window, in elements on this rank.
  GraphNode::Kind constant{};  ///< Which one.
};

struct Step {
  enum class Kind { compute, narrow, move, start, wait };
  /// When a move may start: once its source is ready if it is `early`, and during the arithmetic
  /// before its use if it goes `ahead`.
  enum class Timing { in_turn, early, early_or_bucketed, ahead };

  bool is_plain() const { return Into{{}, alpha, beta}.is_plain(); }

  Kind kind = Kind::compute;
  std::vector<int> inputs;
  int result = 0;
  std::string cause;
  Timing timing = Timing::in_turn;

  std::shared_ptr<const Operation> operation{};
  /// Of a `PieceOperation`, to ask whether it aliases or works in place.
  std::shared_ptr<const PieceKernel> pieces{};
  Multiplier alpha = 1;
  Multiplier beta = 0;
  int node = -1;
  Axes settled_axes = 0;  ///< Along these, its kernel may move nothing by choice.
  bool is_store = false;  ///< It only puts its input into a port or a window.
};

/// An input, a parameter or an output.
struct Port {
  const AnyShardedView& view_in_step() const { return stand_in.is_allocated() ? stand_in : view; }

  std::string name;
  int slot = 0;
  bool is_written = false;
  AnyShardedView view{};
  /// Takes the place of `view` during a step, on a rank where writing that would change another
  /// port.
  AnyShardedView stand_in{};
};

struct Plan {
  /// A slot that is its own base.
  int add_slot(std::string label, Sharding sharding, ElementType type,
               Slot::Home home = Slot::Home::pool);
  /// The slot's tensor without memory.
  Tensor blank(int slot) const;

  Mesh mesh;
  const Memory* memory = nullptr;
  std::vector<Slot> slots{};
  std::vector<Step> steps{};
  std::vector<Port> ports{};
};

/// A tensor in the memory space's default order, without memory.
Tensor blank_tensor(const Plan& plan, const std::string& label, const Sharding& sharding,
                    ElementType type);

/// A call on tensors without memory, for planning.
class BlankCall {
 public:
  BlankCall(const Plan& plan, const Operation& operation, const std::vector<int>& inputs);
  BlankCall(const BlankCall&) = delete;
  BlankCall& operator=(const BlankCall&) = delete;

  Call call(MovePolicy policy = {}) const {
    return {pointers_, output ? &*output : nullptr, &operation_, policy};
  }

  std::optional<Into> output;

 private:
  const Operation& operation_;
  std::vector<AnyShardedView> views_;
  std::vector<const AnyShardedView*> pointers_;
};

/// What the caller has decided.
struct Choices {
  std::map<std::string, NamedSharding> ports;
  int axis = 0;
  std::set<int> batch{};  ///< The nodes that are known to hold the batch, along that axis.
  std::map<int, Placement> pins{};  ///< Nodes' placements on that axis.
};

// The passes, in order.

/// Picks every node's sharding, lists the steps that the outputs and updates need, and applies the
/// guard.
void lower(Plan& plan, const Recording& recording, const Choices& choices);
/// Splits the moves that may start early into a start and a wait, and joins small reductions.
void overlap_moves(Plan& plan, std::int64_t bucket_bytes);
/// Starts each gather of a weight when the one before it has arrived.
void prefetch_weights(Plan& plan, std::int64_t bucket_bytes);
/// Has steps write straight into ports and windows where that is safe.
void elide_stores(Plan& plan);

}  // namespace ostraka::detail::compiled

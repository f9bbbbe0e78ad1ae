// Operations that leave the moves to and from their shardings to a common kernel.
#pragma once

#include <optional>

#include "ops/operation.hpp"

namespace ostraka::detail {

/// A call whose tensors have the shardings that the operation asked for, on a member of the mesh.
struct PieceCall {
  const Piece& input(int number) const { return tensor_of(*inputs[number]).piece; }

  const Operation& operation;
  std::span<const AnyShardedView* const> inputs;
  const AnyShardedView& result;
  const Into* scaling = nullptr;  ///< Its alpha and beta, for a kernel that `scales`.
};

/// Computes this rank's piece of a result, for any strides. It holds no Views until `reserve`.
class PieceKernel {
 public:
  virtual ~PieceKernel() = default;

  /// Writes every element of the result, which overlaps no input unless `works_in_place`. Work on
  /// a device is queued on `exec.device`, or else has finished on return.
  virtual void run(const Execution& exec, const PieceCall& call) = 0;
  /// Whether `run` can apply alpha and beta as it writes.
  virtual bool scales() const { return false; }
  /// Whether the result may be the very elements of an input.
  virtual bool works_in_place() const { return false; }
  /// The result, if this rank's strides let it be the first input's memory.
  virtual std::optional<Piece> alias(const Piece& /*input*/, int /*rank*/) const { return {}; }
  /// Whether a call without `into` takes that alias. All ranks give one answer, or all throw
  /// `ShardingError` if it may not copy. Collective where the strides are a user's.
  virtual bool returns_alias(const AnyShardedView& /*input*/) const { return true; }
  /// Whether writes to an alias must reach the input, so that one of a moved input is read-only.
  virtual bool writes_through() const { return false; }

  /// False for an input of which it reads a few rows, or only the sharding.
  virtual bool reads_all_of(int /*input*/) const { return true; }
  /// Moves that `run` makes, such as of row statistics.
  virtual std::vector<ImplicitMove> exchanges() const { return {}; }
  /// About how many bytes it keeps between calls, if that is much.
  virtual std::int64_t footprint() const { return 0; }
  /// After it, such calls allocate nothing.
  virtual void reserve(const PieceCall& /*call*/) {}
};

class PieceOperation : public Operation {
 public:
  /// It allocates for a call whose shardings are not those of `shardings`.
  std::unique_ptr<Kernel> kernel(const Call& call) const final;

  /// Made on every rank from global facts.
  virtual std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                                    std::span<const ElementType> input_types,
                                                    Space space) const = 0;
};

}  // namespace ostraka::detail

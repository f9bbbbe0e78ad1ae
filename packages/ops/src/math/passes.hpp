#pragma once

#include "kernels/map/formula.hpp"
#include "kernels/map/pass.hpp"
#include "kernels/reduce/row_pass.hpp"
#include "ops/piece_operation.hpp"
#include "view/device_path.hpp"

namespace ostraka::detail::math {

inline constexpr int most_operands = max_tensors - 1;

/// What a pass folds.
struct Fold {
  ReduceOp op = ReduceOp::sum;
  DimSet dims = 0;
  double divisor = 1;
};

/// It points into the piece.
inline PassArray array_of(const Piece& piece) {
  return {{piece.data, piece.type}, piece.shape(), piece.strides.data()};
}
inline PassArray array_of(const AnyShardedView& view) { return array_of(tensor_of(view).piece); }

inline bool runs_on_device(const PieceCall& call) {
  return takes_device_path(call.result.mesh(), call.result.space());
}

/// The operands of a pass.
class Sources {
 public:
  Sources() = default;
  /// A call's inputs.
  explicit Sources(const PieceCall& call) {
    for (const AnyShardedView* input : call.inputs) add(*input);
  }
  template <class First, class... Rest>
  requires(!std::is_same_v<First, PieceCall>) Sources(const First& first, const Rest&... rest) {
    add(first);
    (add(rest), ...);
  }

  void add(const PassArray& array) { all_[size_++] = array; }
  void add(const AnyShardedView& view) { add(array_of(view)); }
  std::span<const PassArray> arrays() const { return {all_, size_}; }

 private:
  PassArray all_[most_operands];
  std::size_t size_ = 0;
};

/// Runs the passes of one call where its tensors lie, in order. It allocates nothing once `reserve`
/// has been called. What goes to the call's result is scaled as the call asks.
class Passes {
 public:
  Passes(const Execution& exec, const PieceCall& call);

  /// The target may lack the `dropped` dims, along which the operands have one element.
  void map(const TypedFormula& formula, const Sources& operands, const AnyShardedView& target,
           DimSet dropped = 0) const;
  void fold(const TypedFormula& formula, const Sources& operands, const Fold& fold,
            const AnyShardedView& target) const;
  /// From the call's inputs to its result, in one go. False if their memory does not allow that.
  bool try_rows(row_programs::Name program, DimSet dims) const;

  const Launcher& launcher() const { return launcher_; }

  /// For folds.
  static void reserve(const PieceCall& call);

 private:
  Blend blend_for(const AnyShardedView& target, ElementType type) const;

  const PieceCall& call_;
  Launcher launcher_;
};

}  // namespace ostraka::detail::math

/// @file
/// Calls are local, and throw no error of Ostraka's.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka {
namespace detail {

class EinsumArguments;

}  // namespace detail

/// A sharded View or its complex conjugate. A vector of these can mix the two.
class EinsumOperand {
 public:
  EinsumOperand(const AnyShardedView& view) : view_(view) {}

 private:
  friend EinsumOperand conj(const EinsumOperand& operand);
  friend class detail::EinsumArguments;

  AnyShardedView view_;
  bool conjugated_ = false;
};

/// Has `einsum` read the operand's complex conjugate. Nothing is copied; real numbers are
/// unchanged.
inline EinsumOperand conj(const EinsumOperand& operand) {
  EinsumOperand result = operand;
  result.conjugated_ = !operand.conjugated_;
  return result;
}

}  // namespace ostraka

#pragma once

#include "plan.hpp"

namespace ostraka::detail::compiled {

/// Small reductions along the same axes, which travel as one flat tensor.
class Bucket {
 public:
  /// An empty one that the move can join, if the move does nothing but reduce.
  static std::optional<Bucket> for_move(const Plan& plan, const Step& move);
  /// Of the largest piece.
  static std::int64_t bytes_of(const Slot& slot);

  bool is_like(const Bucket& other) const { return type_ == other.type_ && axes_ == other.axes_; }

  /// Adds the steps that fill the flat tensor, and returns the move of that.
  Step pack(Plan& plan, std::vector<Step>& steps) const;

  std::vector<Step> moves;
  std::int64_t bytes = 0;

 private:
  Sharding flat_sharding(const Plan& plan) const;

  ElementType type_;
  /// `P` where it is reduced, `R` where ranks hold the same, and `S(0)` elsewhere.
  std::vector<Placement> axes_;
};

}  // namespace ostraka::detail::compiled

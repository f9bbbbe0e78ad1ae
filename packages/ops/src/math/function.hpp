#pragma once

#include <optional>
#include <ostraka/ops/detail/math_records.hpp>

#include "kernels/map/formula.hpp"

namespace ostraka::detail::math {

using formulas::Linear;

/// An operand in a gradient: a value, or else a number.
struct Term {
  Term(const Value& tensor) : value(tensor) {}
  Term(const Slot& number) : slot(number) {}

  Value value;
  Slot slot;
};

/// What a definition's `gradient` is given. That returns the wanted operand's gradient before
/// broadcasting is undone.
struct Backward {
  /// Empty if the operand is a number.
  const Value& operand(int k) const { return operands[k].value; }
  std::complex<double> number(int k) const {
    return {operands[k].slot.number.real, operands[k].slot.number.imaginary};
  }
  Term conjugate(int k) const;

  /// Records the function of that name.
  static Value apply(std::string_view name, std::initializer_list<Term> terms);
  static Value zero() { return {}; }

  std::span<const Term> operands;
  const Value& result;
  const Value& gradient;  ///< The result's.
  int wanted;             ///< The operand whose gradient is asked for. It is no number.
};

struct Function {
  template <class Definition>
  bool is() const {
    return number == Definition::number;
  }
  const Formula& formula() const { return formula_numbered(number); }

  const char* name;
  int number;  ///< Of its definition.
  Linear linear;
  Value (*gradient)(const Backward& step);  ///< Null where it is zero.
  /// If set, the result is one number: the values folded.
  std::optional<ReduceOp> total{};
  bool is_mixed = false;  ///< A real operand may stand beside a complex one.
};

}  // namespace ostraka::detail::math

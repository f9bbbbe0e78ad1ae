// How a function of elements is defined. One definition gives the loops for each instruction set,
// the device's kernel and the operation's record.
#pragma once

#include <complex>
#include <utility>

#include "kernels/map/formulas/numbers.hpp"

namespace ostraka::detail::formulas {

using namespace kinds;

/// Marks that a definition may add to the kinds that it takes.
inline constexpr unsigned folded = 1U << 16;  ///< Some reduction folds its results.
inline constexpr unsigned costly = 1U << 17;  ///< Its arithmetic takes longer than its memory.
inline constexpr unsigned mixed = 1U << 18;   ///< A real operand may stand beside a complex one.
/// It keeps up with strided memory even without vectors, and has no branch that is hard to predict.
inline constexpr unsigned light = 1U << 19;

/// Which operands may be the terms of a `P`.
enum class Linear {
  never,
  in_sums,      ///< All at once, but for a condition.
  in_products,  ///< Any one.
  in_first,
  in_maxima,
  in_minima
};

template <int Number, unsigned Takes>
struct Definition {
  static constexpr int number = Number;
  static constexpr unsigned takes = Takes;
  static constexpr Linear linear = Linear::never;
};

template <int Number>
struct Numbered;

constexpr int first_count = __COUNTER__ + 1;

/// Names a struct, and numbers it so that no list of definitions is needed. Its members are:
/// - `of<T>(operands...)`, for one element. 16-bit floats come as `float`, and `bool` as `Flag`.
/// - `is_usual(a)` and `of_usual(a)`, for a real `of` that needs a branch only for rare operands.
/// - `of_parts(real, imaginary)`, if a complex `of` follows from the flags of the two parts.
/// - `linear`, unless it is `never`.
/// - `gradient(step)`, unless that is zero. Only the operations instantiate it, with a `Backward`.
#define OSTRAKA_FORMULA(Type, text, takes) \
  OSTRAKA_NUMBERED_FORMULA(Type, text, takes, __COUNTER__ - first_count)
#define OSTRAKA_NUMBERED_FORMULA(Type, text, takes, number) \
  Type;                                                     \
  template <>                                               \
  struct Numbered<number> : TypeTag<Type> {                 \
    static constexpr const char* name = text;               \
  };                                                        \
  struct Type : Definition<number, takes>

template <class Result, class... Arguments>
std::make_integer_sequence<int, sizeof...(Arguments)> operands_of(Result (*)(Arguments...));

/// A definition for elements of type T.
template <class F, class T>
struct Applied {
  using Formula = F;
  using Element = std::conditional_t<std::is_same_v<T, bool>, Flag, T>;
  using Signature = decltype(&F::template of<Element>);
  using Operands = decltype(operands_of(Signature()));

  template <class... Arguments>
  OSTRAKA_INLINE static auto of(Arguments... arguments) {
    return F::template of<Element>(arguments...);
  }
};

}  // namespace ostraka::detail::formulas

// A row program folds a row a few times, each time with what the earlier folds have found, and then
// writes the row or one number for it. Hosts and devices run these same definitions.
#pragma once

#include "kernels/map/formulas/all.hpp"

namespace ostraka::detail::row_programs {

inline constexpr int most_operands = 3, most_folds = 4;

/// The operands at one place.
template <class T>
struct Element {
  T x, y, z;
};

template <class T>
struct Facts {
  T length = 0;
  T eps = 0;
  T found[most_folds] = {};  ///< By each fold; 0 for one that is skipped.
};

/// A fold combines each element's `term` by its `op`, and finds the `fact` of that total.
struct Defaults {
  static constexpr bool writes_row = true;
  static constexpr bool starts_with_x = true;  ///< As the term of its first fold.
  /// Its value is the last fold's term times its fact, so keeping the terms saves their arithmetic.
  static constexpr bool scales_terms = false;
  template <int Fold>
  static constexpr ReduceOp op = ReduceOp::sum;
};

/// Takes x, a weight and a bias.
struct Normalize : Defaults {
  static constexpr int operands = 3, folds = 2;
  /// The folds that an RMS norm skips, here and going backward.
  static constexpr unsigned centering = 0b1001;

  template <int Fold, class T>
  OSTRAKA_INLINE static T term(const Element<T>& at, const Facts<T>& row) {
    return Fold == 0 ? at.x : (at.x - row.found[0]) * (at.x - row.found[0]);
  }
  template <int Fold, class T>
  OSTRAKA_INLINE static T fact(T total, const Facts<T>& row) {
    return Fold == 1 ? 1 / real_sqrt(total / row.length + row.eps) : total / row.length;
  }
  template <class T>
  OSTRAKA_INLINE static T standardized(const Element<T>& at, const Facts<T>& row) {
    return (at.x - row.found[0]) * row.found[1];
  }
  template <class T>
  OSTRAKA_INLINE static T value(const Element<T>& at, const Facts<T>& row) {
    return standardized(at, row) * at.y + at.z;
  }
};

/// Takes x, the weight and the result's gradient, and gives that of x.
struct NormalizeBackward : Normalize {
  static constexpr int folds = 4;

  template <int Fold, class T>
  OSTRAKA_INLINE static T term(const Element<T>& at, const Facts<T>& row) {
    if constexpr (Fold < 2) {
      return Normalize::term<Fold>(at, row);
    } else {
      return at.z * at.y * (Fold == 2 ? standardized(at, row) : T(1));
    }
  }
  template <class T>
  OSTRAKA_INLINE static T value(const Element<T>& at, const Facts<T>& row) {
    return (at.z * at.y - row.found[3] - standardized(at, row) * row.found[2]) * row.found[1];
  }
};

template <bool Logarithm>
struct Softmax : Defaults {
  static constexpr int operands = 1, folds = 2;
  static constexpr bool scales_terms = !Logarithm;
  template <int Fold>
  static constexpr ReduceOp op = Fold == 0 ? ReduceOp::max : ReduceOp::sum;

  template <int Fold, class T>
  OSTRAKA_INLINE static T term(const Element<T>& at, const Facts<T>& row) {
    return Fold == 0 ? at.x : formulas::Weight::of(at.x, row.found[0]);
  }
  template <int Fold, class T>
  OSTRAKA_INLINE static T fact(T total, const Facts<T>& /*row*/) {
    return Fold == 0 ? total : Logarithm ? real_log(total) : 1 / total;
  }
  template <class T>
  OSTRAKA_INLINE static T value(const Element<T>& at, const Facts<T>& row) {
    return Logarithm ? formulas::LogSoftmax::of(at.x, row.found[0], row.found[1])
                     : term<1>(at, row) * row.found[1];
  }
};

/// Takes the result's gradient and the result.
template <bool Logarithm>
struct SoftmaxBackward : Defaults {
  static constexpr int operands = 2, folds = 1;
  static constexpr bool starts_with_x = Logarithm;

  template <int Fold, class T>
  OSTRAKA_INLINE static T term(const Element<T>& at, const Facts<T>& /*row*/) {
    return Logarithm ? at.x : at.x * at.y;
  }
  template <int Fold, class T>
  OSTRAKA_INLINE static T fact(T total, const Facts<T>& /*row*/) {
    return total;
  }
  template <class T>
  OSTRAKA_INLINE static T value(const Element<T>& at, const Facts<T>& row) {
    return Logarithm ? formulas::LogSoftmaxBackward::of(at.x, at.y, row.found[0])
                     : formulas::SoftmaxBackward::of(at.x, at.y, row.found[0]);
  }
};

/// Gives a `double` for each row, so that taking a large logit from it loses no digits.
struct LogSumExp : Softmax<true> {
  static constexpr bool writes_row = false;

  template <int Fold, class T>
  OSTRAKA_INLINE static T fact(T total, const Facts<T>& /*row*/) {
    return Fold == 0 && total == T(-HUGE_VAL) ? T(0) : total;
  }
  template <class T>
  OSTRAKA_INLINE static double summary(const Facts<T>& row) {
    return row.found[0] + real_log(double{row.found[1]});
  }
};

enum class Name {
  normalize,
  normalize_backward,
  softmax,
  softmax_backward,
  log_softmax,
  log_softmax_backward,
  log_sum_exp
};

/// Calls `visit(TypeTag<Program>{}, TypeTag<T>{})`, for `float` and `double`.
template <class Visit>
void with_program(Name name, ElementType type, const Visit& visit) {
  with_type_of<kinds::floats>(type, [&]<class T>(TypeTag<T> element) {
    if (name == Name::normalize) visit(TypeTag<Normalize>(), element);
    if (name == Name::normalize_backward) visit(TypeTag<NormalizeBackward>(), element);
    if (name == Name::softmax) visit(TypeTag<Softmax<false>>(), element);
    if (name == Name::softmax_backward) visit(TypeTag<SoftmaxBackward<false>>(), element);
    if (name == Name::log_softmax) visit(TypeTag<Softmax<true>>(), element);
    if (name == Name::log_softmax_backward) visit(TypeTag<SoftmaxBackward<true>>(), element);
    if (name == Name::log_sum_exp) visit(TypeTag<LogSumExp>(), element);
  });
}

}  // namespace ostraka::detail::row_programs

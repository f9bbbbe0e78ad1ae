#pragma once

#include "pack.hpp"

namespace ostraka::detail::local::OSTRAKA_ISA {

/// C := alpha * sum + beta * C.
template <class T>
class Update {
 public:
  using Real = typename T::Real;

  OSTRAKA_VECTOR_INLINE explicit Update(const Arguments& arguments)
      : alpha_(convert(arguments.alpha)), beta_(convert(arguments.beta)) {}

  OSTRAKA_VECTOR_INLINE bool reads_result() const { return !beta_.is_zero; }

  template <int N>
  OSTRAKA_VECTOR_INLINE Pack<T, N> scaled(Pack<T, N> sum) const {
    return scale(sum, alpha_);
  }

  template <int N>
  OSTRAKA_VECTOR_INLINE void contiguous(Pack<T, N> sum, Real* c) const {
    sum = scaled(sum);
    if (reads_result()) sum = sum.plus(scale(Pack<T, N>::load(c), beta_));
    sum.store(c);
  }

  template <int N>
  OSTRAKA_VECTOR_INLINE void strided(Pack<T, N> sum, Real* c, std::int64_t stride) const {
    sum = scaled(sum);
    if (reads_result()) sum = sum.plus(scale(Pack<T, N>::gather(c, stride), beta_));
    sum.scatter(c, stride);
  }

 private:
  struct Factor {
    Real real, imaginary;
    bool is_zero, is_one;
  };

  OSTRAKA_VECTOR_INLINE static Factor convert(const Coefficient& value) {
    const Real real = std::is_integral_v<Real> ? Real(value.integer) : Real(value.real);
    const Real imaginary = T::parts == 2 ? Real(value.imaginary) : Real(0);
    return {real, imaginary, real == 0 && imaginary == 0, real == 1 && imaginary == 0};
  }

  template <int N>
  OSTRAKA_VECTOR_INLINE static Pack<T, N> scale(Pack<T, N> value, const Factor& factor) {
    // A complex infinity times (1, 0) has a NaN in it.
    if (T::parts == 2 && factor.is_one) return value;
    return value.times(Pack<T, N>::of(factor.real, factor.imaginary));
  }

  Factor alpha_, beta_;
};

}  // namespace ostraka::detail::local::OSTRAKA_ISA

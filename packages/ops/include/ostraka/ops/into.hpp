/// @file
/// Local, and throws no error of Ostraka's. The operation checks the output.
#pragma once

#include <cstdint>
#include <ostraka/view/any_sharded_view.hpp>
#include <type_traits>

namespace ostraka {
namespace detail {

/// A number of any arithmetic or complex type. Integers keep all of their 64 bits.
struct Multiplier {
  template <class T>
  requires std::is_arithmetic_v<T> Multiplier(T value) : real(static_cast<double>(value)) {
    if constexpr (std::is_integral_v<T>) {
      integer = static_cast<std::int64_t>(value);
      is_integer = true;
    }
  }
  template <class T>
  Multiplier(const Kokkos::complex<T>& value) : real(value.real()), imaginary(value.imag()) {}
  template <class T>
  Multiplier(const std::complex<T>& value) : real(value.real()), imaginary(value.imag()) {}

  bool is_zero() const { return real == 0 && imaginary == 0; }

  double real = 0;
  double imaginary = 0;
  std::int64_t integer = 0;
  bool is_integer = false;
};

struct Into {
  bool is_plain() const { return alpha.real == 1 && alpha.imaginary == 0 && beta.is_zero(); }

  AnyShardedView output;
  Multiplier alpha;
  Multiplier beta;
};

}  // namespace detail

/// As an operation's argument, after its operands: `output = alpha * result + beta * output`.
/// With a `beta` of 0 the output is not read.
inline detail::Into into(const AnyShardedView& output, detail::Multiplier alpha = 1,
                         detail::Multiplier beta = 0) {
  return {output, alpha, beta};
}

}  // namespace ostraka

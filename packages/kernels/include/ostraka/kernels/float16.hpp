#pragma once

#include <cstdint>
#include <cstring>
#include <ostraka/kernels/detail/host_device.hpp>
#include <type_traits>

namespace ostraka {
namespace detail {

/// `std::bit_cast`, which device code may not call; nor, before HIP's headers, may it `memcpy`.
template <class To, class From>
OSTRAKA_INLINE To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// Rounds to float toward zero and sets the last bit if anything was lost ("round to odd"), so
/// that rounding the result to a shorter format is the same as rounding `value` itself.
template <class T>
OSTRAKA_HOST_DEVICE inline float to_sticky_float(T value) {
  if constexpr (std::is_same_v<T, float> || sizeof(T) < sizeof(float)) {
    return static_cast<float>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto nearest = static_cast<float>(value);
    const bool above = nearest > value;
    const bool below = nearest < value;
    const bool grew = (above && value > 0) || (below && value < 0);
    return same_bits<float>((same_bits<std::uint32_t>(nearest) - grew) | (above || below));
  } else if constexpr (sizeof(T) == sizeof(float)) {
    return to_sticky_float(static_cast<double>(value));
  } else {
    // Past 2^53 the bits that a double would round away are first folded into one that it keeps.
    constexpr T lost = 0x7ff;
    const auto rough = static_cast<double>(value);
    if (rough > -0x1p53 && rough < 0x1p53) return to_sticky_float(rough);
    return to_sticky_float(static_cast<double>((value | ((value & lost) + lost)) & ~lost));
  }
}

/// IEEE binary16: 5 bits of exponent, 10 of fraction. NaNs come out quiet, as from hardware.
struct Binary16Format {
  static constexpr std::uint32_t rebias = (127 - 15) << 23;

  static OSTRAKA_HOST_DEVICE std::uint16_t encode(float value) {
    const auto bits = same_bits<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & 0x7fffffff;
    std::uint32_t half = (magnitude - rebias + 0xfff + (magnitude >> 13 & 1)) >> 13;
    if (magnitude < 0x38800000) {
      // Floats next to 0.5 are 2^-24 apart, as subnormal halves are, so the sum does the rounding.
      half = same_bits<std::uint32_t>(same_bits<float>(magnitude) + 0.5F) - 0x3f000000;
    }
    if (half > 0x7c00) half = 0x7c00;
    if (magnitude > 0x7f800000) half = 0x7e00 | (magnitude >> 13 & 0x3ff);
    return static_cast<std::uint16_t>((bits >> 16 & 0x8000) | half);
  }

  static OSTRAKA_HOST_DEVICE float decode(std::uint32_t half) {
    const std::uint32_t magnitude = half & 0x7fff;
    std::uint32_t bits = (magnitude << 13) + rebias;
    if (magnitude < 0x400) {
      bits = same_bits<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    }
    if (magnitude >= 0x7c00) bits += rebias;
    if (magnitude > 0x7c00) bits |= 0x400000;
    return same_bits<float>((half & 0x8000) << 16 | bits);
  }
};

/// The upper half of a float: 8 bits of exponent, 7 of fraction.
struct Brain16Format {
  static OSTRAKA_HOST_DEVICE std::uint16_t encode(float value) {
    const auto bits = same_bits<std::uint32_t>(value);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    const std::uint32_t rounded = is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
    return static_cast<std::uint16_t>(rounded >> 16);
  }

  static OSTRAKA_HOST_DEVICE float decode(std::uint32_t half) {
    return same_bits<float>(half << 16);
  }
};

/// A 16-bit float for storage. It rounds once, to nearest even, and computes as a `float`.
template <class Format>
class ShortFloat {
 public:
  ShortFloat() = default;

  template <class T>
  requires std::is_arithmetic_v<T> OSTRAKA_HOST_DEVICE ShortFloat(T value)
      : bits_(Format::encode(to_sticky_float(value))) {}

  template <class OtherFormat>
  OSTRAKA_HOST_DEVICE explicit ShortFloat(ShortFloat<OtherFormat> other)
      : bits_(Format::encode(other)) {}

  OSTRAKA_HOST_DEVICE operator float() const { return Format::decode(bits_); }

  static OSTRAKA_HOST_DEVICE ShortFloat from_bits(std::uint16_t bits) {
    return same_bits<ShortFloat>(bits);
  }

  OSTRAKA_HOST_DEVICE std::uint16_t bits() const { return bits_; }

 private:
  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE half precision.
using float16 = detail::ShortFloat<detail::Binary16Format>;

/// The range of a `float` with 8 significant bits.
using bfloat16 = detail::ShortFloat<detail::Brain16Format>;

}  // namespace ostraka

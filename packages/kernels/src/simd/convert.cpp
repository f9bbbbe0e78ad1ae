#include "convert.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/types/arithmetic.hpp"

#define HWY_TARGET_INCLUDE "simd/convert.cpp"
#include "short_floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

template <class T>
HWY_INLINE T read(const std::byte* elements, std::int64_t index) {
  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value;
  std::memcpy(static_cast<void*>(&value), elements + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
HWY_INLINE void write(std::byte* elements, std::int64_t index, T value) {
  std::memcpy(elements + index * sizeof(T), &value, sizeof(T));
}

template <class From, class To>
HWY_NOINLINE void convert_row(std::byte* __restrict to, const std::byte* __restrict from,
                              std::int64_t count) {
  constexpr bool has_short = is_short_float<From> || is_short_float<To>;
  std::int64_t i = 0;
  if constexpr (has_short && !std::is_same_v<Accumulator<From>, Accumulator<To>>) {
    // By way of float, in which a number that will be rounded again is rounded to odd.
    constexpr std::int64_t chunk = 256;
    alignas(64) std::byte floats[chunk * sizeof(float)];
    for (; i < count; i += chunk, from += chunk * sizeof(From), to += chunk * sizeof(To)) {
      const std::int64_t length = std::min(chunk, count - i);
      if constexpr (is_short_float<From>) {
        convert_row<From, float>(floats, from, length);
      } else {
        for (int k = 0; k < length; ++k) write(floats, k, to_sticky_float(read<From>(from, k)));
      }
      convert_row<float, To>(to, floats, length);
    }
  } else {
    if constexpr (has_short) {
      for (; i + Floats::lanes() <= count; i += Floats::lanes()) {
        store_narrowed(load_widened(reinterpret_cast<const From*>(from) + i),
                       reinterpret_cast<To*>(to) + i);
      }
    }
    // Before AVX-512, compilers convert these one by one.
    if constexpr (std::is_same_v<From, std::int64_t> && std::is_same_v<To, double>) {
      using S = Simd<To>;
      for (; i + S::lanes() <= count; i += S::lanes()) {
        S::store(hn::ConvertTo(typename S::D(),
                               Simd<From>::load(reinterpret_cast<const From*>(from) + i)),
                 reinterpret_cast<To*>(to) + i);
      }
    }
    for (; i < count; ++i) write(to, i, convert<To>(read<From>(from, i)));
  }
}

template <ReduceOp Op, class T>
void combine_row(std::byte* __restrict to, const std::byte* a, const std::byte* b,
                 std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) write(to, i, combine<Op>(read<T>(a, i), read<T>(b, i)));
}

template <class T>
void scale_row(std::byte* __restrict to, const std::byte* from, std::int64_t count,
               const Combine& factors) {
  const std::int64_t multiply = factors.multiply, divide = factors.divide;
  for (std::int64_t i = 0; i < count; ++i) write(to, i, scale(read<T>(from, i), multiply, divide));
}

/// Integers wrap, so from one to another the result's sign makes no difference.
template <class From, class To>
constexpr auto stored_as() {
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    return std::make_unsigned_t<To>();
  } else {
    return To();
  }
}

ConvertKernel* find_convert(ElementType from, ElementType to) {
  ConvertKernel* found = nullptr;
  with_type_of(from, [&]<class From>(TypeTag<From>) {
    with_type_of(to, [&]<class To>(TypeTag<To>) {
      if constexpr (!std::is_same_v<From, To> && can_convert(type_of<From>, type_of<To>)) {
        found = convert_row<From, decltype(stored_as<From, To>())>;
      }
    });
  });
  return found;
}

CombineKernel* find_combine(ElementType type, ReduceOp op) {
  CombineKernel* found = nullptr;
  with_reduction(type, op, [&]<class T, ReduceOp Op>() { found = combine_row<Op, T>; });
  return found;
}

ScaleKernel* find_scale(ElementType type) {
  ScaleKernel* found = nullptr;
  with_type_of<kinds::inexact>(type, [&]<class T>(TypeTag<T>) { found = scale_row<T>; });
  return found;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

OSTRAKA_EXPORT(find_convert);
OSTRAKA_EXPORT(find_combine);
OSTRAKA_EXPORT(find_scale);

// 16-bit floats in vectors of `float`, with the bits that float16.hpp gives.

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// Without the processor's instructions, Highway knows no infinite or NaN `float16`.
constexpr bool converts_float16 =
    HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;

using Floats = Simd<float>;
using HalfWords = hn::Rebind<std::uint16_t, Floats::D>;
using Words = hn::Rebind<std::uint32_t, Floats::D>;

/// Any element as the type that it is computed in.
template <class T>
HWY_INLINE auto load_widened(const T* from) {
  if constexpr (!is_short_float<T>) {
    return Simd<T>::load(from);
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    const auto bits = hn::LoadU(HalfWords(), reinterpret_cast<const std::uint16_t*>(from));
    return hn::BitCast(Floats::D(), hn::ShiftLeft<16>(hn::PromoteTo(Words(), bits)));
  } else if constexpr (converts_float16) {
    const hn::Rebind<hwy::float16_t, Floats::D> halves;
    return hn::PromoteTo(Floats::D(),
                         hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from)));
  } else {
    T narrow[Floats::most_lanes];
    float wide[Floats::most_lanes];
    std::memcpy(narrow, static_cast<const void*>(from), Floats::lanes() * sizeof(T));
    for (int i = 0; i < Floats::lanes(); ++i) wide[i] = narrow[i];
    return Floats::load(wide);
  }
}

template <class T>
HWY_INLINE void store_narrowed(typename Simd<Accumulator<T>>::V value, T* to) {
  if constexpr (!is_short_float<T>) {
    Simd<T>::store(value, to);
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    const Words words;
    const auto bits = hn::BitCast(words, value);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto rounded = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(value)),
                                        hn::Or(bits, hn::Set(words, 0x400000)),
                                        hn::Add(bits, hn::Add(odd, hn::Set(words, 0x7fff))));
    hn::StoreU(hn::TruncateTo(HalfWords(), hn::ShiftRight<16>(rounded)), HalfWords(),
               reinterpret_cast<std::uint16_t*>(to));
  } else if constexpr (converts_float16) {
    const hn::Rebind<hwy::float16_t, Floats::D> halves;
    hn::StoreU(hn::DemoteTo(halves, value), halves, reinterpret_cast<hwy::float16_t*>(to));
  } else {
    float wide[Floats::most_lanes];
    T narrow[Floats::most_lanes];
    Floats::store(value, wide);
    for (int i = 0; i < Floats::lanes(); ++i) narrow[i] = wide[i];
    std::memcpy(static_cast<void*>(to), narrow, Floats::lanes() * sizeof(T));
  }
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

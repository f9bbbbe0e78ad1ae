// Highway's vectors under one set of names for real, complex and whole numbers.
//
// The vectors of SVE have no size, so they can be neither members nor array elements. Kernels keep
// several in a parameter pack instead.

#include "kernels/types/arithmetic.hpp"
#include "short_copy.hpp"
#include "targets-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// Other processors notice by themselves that whole lines are written.
constexpr bool has_streaming_stores = HWY_ARCH_X86;

/// Vectors of `Bytes` at most.
template <class T, int Bytes = HWY_MAX_BYTES>
struct Simd {
  using Lane = RealOf<T>;
  using D = hn::CappedTag<Lane, Bytes / sizeof(Lane)>;
  using V = hn::Vec<D>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int most_lanes = Bytes / sizeof(T);

  static HWY_INLINE std::int64_t lanes() { return std::int64_t(hn::Lanes(D())) / parts; }

  static HWY_INLINE V set(T value) {
    if constexpr (is_complex<T>) {
      return hn::OddEven(hn::Set(D(), value.imag), hn::Set(D(), value.real));
    } else {
      return hn::Set(D(), value);
    }
  }

  static HWY_INLINE V load(const T* from) {
    return hn::LoadU(D(), reinterpret_cast<const Lane*>(from));
  }
  static HWY_INLINE void store(V value, T* to) {
    hn::StoreU(value, D(), reinterpret_cast<Lane*>(to));
  }
  /// `to` is aligned to the vector's size.
  static HWY_INLINE void stream(V value, T* to) {
    hn::Stream(value, D(), reinterpret_cast<Lane*>(to));
  }

  /// These touch no memory past the first `count` elements, of which there is one or more.
  static HWY_INLINE V load_first(const T* from, std::int64_t count) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_HAVE_SCALABLE
    return hn::MaskedLoad(hn::FirstN(D(), count * parts), D(), reinterpret_cast<const Lane*>(from));
#else
    T padded[most_lanes] = {};
    for (int i = 0; i < most_lanes && i < count; ++i) padded[i] = from[i];
    return load(padded);
#endif
  }
  static HWY_INLINE void store_first(V value, T* to, std::int64_t count) {
    // AVX2 has a masked store too, but it takes a dozen cycles or more on AMD's processors.
#if HWY_TARGET == HWY_AVX3 || HWY_HAVE_SCALABLE
    hn::BlendedStore(value, hn::FirstN(D(), count * parts), D(), reinterpret_cast<Lane*>(to));
#else
    T whole[most_lanes];
    store(value, whole);
    copy_short<Bytes / 2>(reinterpret_cast<std::byte*>(to),
                          reinterpret_cast<const std::byte*>(whole), count * sizeof(T));
#endif
  }
  static HWY_INLINE V first_else(std::int64_t count, V first, V rest) {
    return hn::IfThenElse(hn::FirstN(D(), count * parts), first, rest);
  }

  /// `b` is a vector or one element.
  template <class Factor>
  static HWY_INLINE V mul(V a, Factor b) {
    if constexpr (is_complex<T>) {
      return hn::MulAdd(turned(a), imaginary_parts(b), hn::Mul(a, real_parts(b)));
    } else {
      return hn::Mul(a, real_parts(b));
    }
  }
  template <class Factor>
  static HWY_INLINE V mul_add(V a, Factor b, V sum) {
    if constexpr (std::is_integral_v<T>) {
      return hn::Add(mul(a, b), sum);
    } else if constexpr (is_complex<T>) {
      return hn::MulAdd(turned(a), imaginary_parts(b), hn::MulAdd(a, real_parts(b), sum));
    } else {
      return hn::MulAdd(a, real_parts(b), sum);
    }
  }

  /// As `detail::combine`.
  template <ReduceOp Op>
  static HWY_INLINE V combine(V a, V b) {
    if constexpr (Op == ReduceOp::sum) {
      return hn::Add(a, b);
    } else if constexpr (Op == ReduceOp::prod) {
      return mul(a, b);
    } else if constexpr (std::is_integral_v<T>) {
      return Op == ReduceOp::max ? hn::Max(a, b) : hn::Min(a, b);
    } else {
      const auto wins = Op == ReduceOp::max ? hn::Gt(b, a) : hn::Lt(b, a);
      return hn::IfThenElse(hn::Or(wins, hn::IsNaN(b)), b, a);
    }
  }

  /// Combines neighbouring elements of `low` followed by `high`.
  template <ReduceOp Op>
  static HWY_INLINE V combine_neighbours(V low, V high) {
    if constexpr (sizeof(T) <= 8) {
      const hn::Repartition<hwy::UnsignedFromSize<sizeof(T)>, D> whole;
      const auto first = hn::BitCast(whole, low), second = hn::BitCast(whole, high);
      return combine<Op>(hn::BitCast(D(), hn::ConcatEven(whole, second, first)),
                         hn::BitCast(D(), hn::ConcatOdd(whole, second, first)));
    } else {
      T all[2 * most_lanes];
      store(low, all);
      store(high, all + lanes());
      for (int i = 0; i < lanes(); ++i) all[i] = detail::combine<Op>(all[2 * i], all[2 * i + 1]);
      return load(all);
    }
  }

 private:
  /// Times i.
  static HWY_INLINE V turned(V a) {
    return hn::Xor(hn::Reverse2(D(), a), set({-Lane{0}, Lane{0}}));
  }

  template <class Factor>
  static HWY_INLINE V real_parts(Factor b) {
    if constexpr (!std::is_same_v<Factor, T>) {
      if constexpr (is_complex<T>) b = hn::DupEven(b);
      return b;
    } else if constexpr (is_complex<T>) {
      return hn::Set(D(), b.real);
    } else {
      return set(b);
    }
  }
  template <class Factor>
  static HWY_INLINE V imaginary_parts(Factor b) {
    if constexpr (std::is_same_v<Factor, T>) {
      return hn::Set(D(), b.imag);
    } else {
      return hn::DupOdd(b);
    }
  }
};

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// Vectors of elements. This header and those built on it are compiled once for each instruction
// set: the including file defines OSTRAKA_ISA, a namespace that holds `vector_bytes`,
// `stream_vector` and `finish_streaming`, and OSTRAKA_TARGET, the attribute of its functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "kernels.hpp"

// Forced inlining makes an unoptimised build with sanitizers very slow to compile.
#ifdef __OPTIMIZE__
#define OSTRAKA_VECTOR_INLINE OSTRAKA_TARGET __attribute__((always_inline)) inline
#else
#define OSTRAKA_VECTOR_INLINE OSTRAKA_TARGET inline
#endif

// Keeps an array of packs in registers. nvcc reads host code too, and does not know the pragma.
#ifdef __NVCC__
#define OSTRAKA_UNROLL
#else
#define OSTRAKA_UNROLL _Pragma("GCC unroll 8")
#endif

namespace ostraka::detail::local::OSTRAKA_ISA {

inline constexpr int line_bytes = 64;

/// A real number, or with two parts a complex one. Integers are unsigned, so that they wrap.
template <class R, int Parts = 1>
struct Element {
  using Real = R;
  static constexpr int parts = Parts;
  static constexpr int bytes = Parts * static_cast<int>(sizeof(R));
  static constexpr int lanes = vector_bytes / bytes;
};

template <class Real, int Count>
struct Register {
  typedef Real Type __attribute__((vector_size(Count * sizeof(Real))));
};

template <class Real>
struct Register<Real, 1> {
  using Type = Real;
};

/// Through this member, nvcc can deduce the T and N of a pack.
template <int Count>
struct Indices {
  using Type = std::make_integer_sequence<int, Count>;
};

/// N elements of type T. Pointers and strides count reals.
template <class T, int N, class = typename Indices<N * T::parts>::Type>
struct Pack;

template <class T, int N, int... I>
struct Pack<T, N, std::integer_sequence<int, I...>> {
  using Real = typename T::Real;
  using Raw = typename Register<Real, N * T::parts>::Type;
  Raw raw;

  OSTRAKA_VECTOR_INLINE static Pack load(const Real* from) {
    Raw loaded;
    std::memcpy(&loaded, from, sizeof(Raw));
    return {loaded};
  }
  OSTRAKA_VECTOR_INLINE static Pack gather(const Real* from, std::int64_t stride) {
    return {Raw{from[I / T::parts * stride + I % T::parts]...}};
  }
  OSTRAKA_VECTOR_INLINE static Pack of(Real real, Real imaginary) {
    return {Raw{(I % T::parts == 0 ? real : imaginary)...}};
  }
  OSTRAKA_VECTOR_INLINE static Pack repeat(const Real* from) {
    return of(from[0], from[T::parts - 1]);
  }

  OSTRAKA_VECTOR_INLINE void store(Real* to) const {
    const Raw stored = raw;
    std::memcpy(to, &stored, sizeof(Raw));
  }
  OSTRAKA_VECTOR_INLINE void scatter(Real* to, std::int64_t stride) const {
    ((to[I / T::parts * stride + I % T::parts] = at(I)), ...);
  }

  OSTRAKA_VECTOR_INLINE Pack plus(Pack other) const { return {raw + other.raw}; }

  OSTRAKA_VECTOR_INLINE Pack times(Pack other) const {
    if constexpr (T::parts == 1) {
      return {raw * other.raw};
    } else {
      const Raw turned = Raw{raw[I ^ 1]...} * of(-1, 1).raw;
      return {raw * Raw{other.raw[I & ~1]...} + turned * Raw{other.raw[I | 1]...}};
    }
  }

  /// One expression for reals, which lets the compiler fuse it.
  OSTRAKA_VECTOR_INLINE Pack plus_product(Pack x, Pack y) const {
    if constexpr (T::parts == 1) return {x.raw * y.raw + raw};
    return plus(x.times(y));
  }

  /// Conjugates for a sign of -1.
  OSTRAKA_VECTOR_INLINE Pack with_imaginary_sign([[maybe_unused]] Real sign) const {
    if constexpr (T::parts == 2) return {raw * of(1, sign).raw};
    return *this;
  }

  OSTRAKA_VECTOR_INLINE Pack<T, 1> total() const {
    if constexpr (N == 1) {
      return *this;
    } else {
      return fold(std::make_integer_sequence<int, N / 2 * T::parts>()).total();
    }
  }

 private:
  OSTRAKA_VECTOR_INLINE Real at([[maybe_unused]] int index) const {
    if constexpr (sizeof...(I) == 1) {
      return raw;
    } else {
      return raw[index];
    }
  }

  template <int... J>
  OSTRAKA_VECTOR_INLINE auto fold(std::integer_sequence<int, J...> /*half*/) const {
    using Half = Pack<T, N / 2>;
    using HalfRaw = typename Half::Raw;
    return Half{HalfRaw{at(J)...} + HalfRaw{at(J + N / 2 * T::parts)...}};
  }
};

}  // namespace ostraka::detail::local::OSTRAKA_ISA

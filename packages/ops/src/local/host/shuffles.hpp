// Moving elements between packs. Moves within 16 bytes are the cheap ones.
#pragma once

#include <utility>

#include "pack.hpp"

namespace ostraka::detail::local::OSTRAKA_ISA {

template <class Map, class T, int N, int... I>
OSTRAKA_VECTOR_INLINE Pack<T, N> shuffle_reals(Pack<T, N> low, Pack<T, N> high,
                                               std::integer_sequence<int, I...> /*reals*/) {
  constexpr int from[] = {(Map::source(I / T::parts) * T::parts + I % T::parts)...};
  constexpr int size = sizeof...(I);
  return {typename Pack<T, N>::Raw{
      (from[I] < size ? low.raw[from[I] % size] : high.raw[from[I] % size])...}};
}

/// Element i of the result is element `Map::source(i)` of `low` followed by `high`.
template <class Map, class T, int N>
OSTRAKA_VECTOR_INLINE Pack<T, N> shuffle(Pack<T, N> low, Pack<T, N> high) {
  return shuffle_reals<Map>(low, high, std::make_integer_sequence<int, N * T::parts>());
}

/// The even, or odd, elements of each group of `low`, each followed by those of `high`.
template <int N, int Group, int Odd>
struct EveryOther {
  static constexpr int source(int i) {
    return i % Group / (Group / 2) * N + i / Group * Group + i % (Group / 2) * 2 + Odd;
  }
};

/// Puts what `EveryOther` took from `low` before what it took from `high`.
template <int N, int Group>
struct Regroup {
  static constexpr int source(int i) {
    const int half = Group / 2, pair = i % (N / 2);
    return pair / half * Group + i / (N / 2) * half + pair % half;
  }
};

/// The sums of neighbouring elements of `low` followed by `high`.
template <class T, int N>
OSTRAKA_VECTOR_INLINE Pack<T, N> add_pairs(Pack<T, N> low, Pack<T, N> high) {
  if constexpr (N == 1) {
    return low.plus(high);
  } else {
    constexpr int group = T::bytes < 16 ? 16 / T::bytes : 2;
    const Pack<T, N> sums = shuffle<EveryOther<N, group, 0>>(low, high).plus(
        shuffle<EveryOther<N, group, 1>>(low, high));
    return shuffle<Regroup<N, group>>(sums, sums);
  }
}

/// Of two rows that swap blocks of `Bit` elements across the diagonal, the first or the second.
template <int N, int Bit, int Second>
struct SwapBlocks {
  static constexpr int source(int i) { return ((i & Bit) != 0 ? N + i - Bit : i) + Second * Bit; }
};

template <int Bit = 1, class T, int N>
OSTRAKA_VECTOR_INLINE void transpose(Pack<T, N>* rows) {
  if constexpr (Bit < N) {
    OSTRAKA_UNROLL
    for (int pair = 0; pair < N / 2; ++pair) {
      const int i = pair / Bit * 2 * Bit + pair % Bit;
      const Pack<T, N> low = rows[i], high = rows[i + Bit];
      rows[i] = shuffle<SwapBlocks<N, Bit, 0>>(low, high);
      rows[i + Bit] = shuffle<SwapBlocks<N, Bit, 1>>(low, high);
    }
    transpose<2 * Bit>(rows);
  }
}

}  // namespace ostraka::detail::local::OSTRAKA_ISA

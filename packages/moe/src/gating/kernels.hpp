// Gating's arithmetic, as functions of one index for the host or a device.
#pragma once

#include <math.h>

#include <cfloat>
#include <cstdint>
#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail::moe {

/// Scalar work on one gate takes about as long as moving so many bytes.
inline constexpr std::int64_t bytes_for_gate = 64;

/// This rank's piece of a tensor of two dims.
template <class T>
struct Table {
  Table(const AnyShardedView& view)
      : data(static_cast<T*>(view.data())),
        columns(view.local_extent(1)),
        row_stride(view.stride(0)),
        column_stride(view.stride(1)) {}

  KOKKOS_FUNCTION T& operator()(std::int64_t row, std::int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }

  T* data;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// The softmax of a token's logits, and its k largest, the lower index first among equals.
template <class T>
struct ChooseExperts {
  KOKKOS_FUNCTION void operator()(std::int64_t token) const {
    T largest = logits(token, 0), total = 0;
    for (int e = 1; e < logits.columns; ++e) {
      if (logits(token, e) > largest) largest = logits(token, e);
    }
    for (int e = 0; e < logits.columns; ++e) {
      const T below = logits(token, e) - largest;
      gates(token, e) = sizeof(T) == 4 ? T(::expf(float(below))) : T(::exp(double(below)));
      total += gates(token, e);
    }
    for (int e = 0; e < logits.columns; ++e) gates(token, e) /= total;

    const bool valid = total >= 1;  // False for NaN.
    for (int j = 0, last = -1; j < k; ++j) {
      last = valid ? best_after(token, last) : -1;
      chosen[token * k + j] = last;
      chosen_gates[token * k + j] = valid ? gates(token, last) : 0;
    }
  }

  KOKKOS_FUNCTION int best_after(std::int64_t token, int last) const {
    int best = -1;
    for (int e = 0; e < logits.columns; ++e) {
      const T logit = logits(token, e);
      const bool is_free =
          last < 0 || logit < logits(token, last) || (logit == logits(token, last) && e > last);
      if (is_free && (best < 0 || logit > logits(token, best))) best = e;
    }
    return best;
  }

  Table<const T> logits;
  Table<T> gates;
  int k;
  std::int32_t* chosen;  ///< -1 for a token whose gates are no numbers.
  double* chosen_gates;
};

/// Gates are summed in blocks of so many tokens, so that threads change no bits.
inline constexpr std::int64_t tokens_in_block = 128;

/// The sum of one expert's gates over one block.
template <class T>
struct SumGates {
  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const std::int64_t first = index / gates.columns * tokens_in_block;
    double sum = 0;
    for (std::int64_t token = first; token < first + tokens_in_block && token < tokens; ++token) {
      sum += gates(token, index % gates.columns);
    }
    sums[index] = sum;
  }

  Table<const T> gates;
  std::int64_t tokens;
  double* sums;
};

/// What a token's seated gates are divided by.
template <class T>
struct GateTotal {
  KOKKOS_FUNCTION GateTotal(const Table<const T>& gates, const Table<std::int32_t>& experts,
                            std::int64_t token) {
    if (experts.columns == 1) return;
    T sum = 0;
    for (int j = 0; j < experts.columns; ++j) {
      if (experts(token, j) >= 0) sum += gates(token, experts(token, j));
    }
    const T least = sizeof(T) == 4 ? T(FLT_EPSILON) : T(DBL_EPSILON);
    is_their_sum = sum >= least;
    value = is_their_sum ? sum : least;
  }

  T value = 1;
  bool is_their_sum = false;
};

template <class T>
struct WeighChoices {
  KOKKOS_FUNCTION void operator()(std::int64_t token) const {
    const std::int64_t k = experts.columns;
    for (int j = 0; j < k; ++j) experts(token, j) = kept(token, j) = seated[token * k + j];
    const GateTotal<T> divisor(gates, experts, token);
    for (int j = 0; j < k; ++j) {
      const int e = experts(token, j);
      weights(token, j) = e < 0 ? T(0) : gates(token, e) / divisor.value;
    }
  }

  Table<const T> gates;
  const std::int32_t* seated;
  Table<std::int32_t> kept;  ///< A copy of `experts` for the backward pass.
  Table<std::int32_t> experts;
  Table<T> weights;
};

template <class T>
struct LogitGradient {
  KOKKOS_FUNCTION void operator()(std::int64_t token) const {
    const GateTotal<T> divisor(gates, experts, token);
    T through_divisor = 0;
    for (int j = 0; j < experts.columns && divisor.is_their_sum; ++j) {
      const int e = experts(token, j);
      if (e >= 0) through_divisor += d_weights(token, j) * (gates(token, e) / divisor.value);
    }
    // The row holds the gradients of the gates until they pass through the softmax.
    for (int e = 0; e < gates.columns; ++e) d_logits(token, e) = T(d_balance_loss * slopes[e]);
    for (int j = 0; j < experts.columns; ++j) {
      const int e = experts(token, j);
      if (e >= 0) d_logits(token, e) += (d_weights(token, j) - through_divisor) / divisor.value;
    }
    T mean = 0;
    for (int e = 0; e < gates.columns; ++e) mean += gates(token, e) * d_logits(token, e);
    for (int e = 0; e < gates.columns; ++e) {
      d_logits(token, e) = gates(token, e) * (d_logits(token, e) - mean);
    }
  }

  Table<const T> gates;
  Table<std::int32_t> experts;
  Table<const T> d_weights;
  double d_balance_loss;
  const double* slopes;  ///< Of the balance loss, by any token's gate for each expert.
  Table<T> d_logits;
};

struct CopyNumbers {
  KOKKOS_FUNCTION void operator()(std::int64_t index) const { to[index] = from[index]; }

  const double* from;
  double* to;
};

/// Marks one choice in two row-major tensors of zeros.
template <class T>
struct MarkSeat {
  KOKKOS_FUNCTION void operator()(std::int64_t choice) const {
    if (places[choice] < 0) return;
    mask[places[choice]] = 1;
    combine_weights[places[choice]] = weights[choice];
  }

  const std::int64_t* places;
  const T* weights;
  T* mask;
  T* combine_weights;
};

}  // namespace ostraka::detail::moe

#include "fold.hpp"

#include <algorithm>
#include <cmath>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <utility>

#include "copy.hpp"
#include "kernels/launch/thresholds.hpp"
#include "kernels/map/formulas/numbers.hpp"

#define HWY_TARGET_INCLUDE "simd/fold.cpp"
#include "plain_loops-inl.hpp"
#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

/// Enough independent totals to hide the latency of an addition.
constexpr int chains = 4;
using Chains = std::make_integer_sequence<int, chains>;
using OneChain = std::make_integer_sequence<int, 1>;

template <class T, ReduceOp Op, Weights W>
class Fold {
 public:
  static void across_lanes(const FoldBox& box) {
    if constexpr (takes_strides) {
      if (box.values.lane_stride != 1) return over_strides<false>(box);
    }
    if constexpr (W == Weights::none) {
      if (box.terms_adjoin && box.lanes < chains * S::lanes()) return across_few_lanes(box);
    }
    Fold(box).across();
  }

  /// Each row leaves a vector of totals. Combining neighbours then halves their number, for many
  /// rows at once, until each has one.
  static void along_lanes(const FoldBox& box) {
    if constexpr (takes_strides) {
      if (box.values.lane_stride != 1) return over_strides<true>(box);
    }
    constexpr std::int64_t group = 32;
    const Fold fold(box);
    const std::int64_t n = S::lanes();
    HWY_ALIGN T partial[group * S::most_lanes];
    for (std::int64_t first = fold.fold_dense_rows(); first < box.rows; first += group) {
      const std::int64_t rows = std::min(group, box.rows - first);
      fold.fold_rows(first, rows, partial);
      std::int64_t vectors = rows;
      for (std::int64_t left = n; left > 1; left /= 2, vectors = (vectors + 1) / 2) {
        for (std::int64_t v = 0; v < vectors; v += 2) {
          const V low = S::load(partial + v * n);
          const V high = v + 1 < vectors ? S::load(partial + (v + 1) * n) : low;
          S::store(S::template combine_neighbours<Op>(low, high), partial + v / 2 * n);
        }
      }
      T* const totals = reinterpret_cast<T*>(box.totals) + first;
      for (std::int64_t r = 0; r < rows; r += n) {
        fold.template write<true>(S::load(partial + r), totals + r, std::min(n, rows - r));
      }
    }
  }

 private:
  using S = Simd<T>;
  using V = typename S::V;
  static constexpr bool takes_strides = W == Weights::none && sizeof(T) >= least_strided_bytes;

  struct Cursor {
    const T* values;
    const T* weights;
  };

  // The box is copied, so that the compiler knows that no store changes it.
  HWY_INLINE explicit Fold(const FoldBox& box) : box_(box) {}

  HWY_INLINE Cursor at(std::int64_t row, std::int64_t lane) const {
    const auto first = [&](const FoldBox::Operand& operand) {
      return reinterpret_cast<const T*>(operand.data) + row * operand.row_stride;
    };
    return {first(box_.values) + lane,
            first(box_.weights) + (W == Weights::for_each_lane ? lane : 0)};
  }

  HWY_INLINE Cursor next_term(Cursor term) const {
    return {term.values + box_.values.term_stride, term.weights + box_.weights.term_stride};
  }

  /// A partial vector has `count` lanes.
  template <bool Partial>
  static HWY_INLINE V load(const T* from, std::int64_t count) {
    return Partial ? S::load_first(from, count) : S::load(from);
  }

  template <bool Partial>
  static HWY_INLINE auto weights(Cursor term, std::int64_t lane, std::int64_t count) {
    if constexpr (W == Weights::for_all_lanes) {
      return *term.weights;
    } else {
      return load<Partial>(term.weights + lane, count);
    }
  }

  template <bool Partial>
  static HWY_INLINE V value(Cursor term, std::int64_t lane, std::int64_t count) {
    const V plain = load<Partial>(term.values + lane, count);
    return W == Weights::none ? plain : S::mul(plain, weights<Partial>(term, lane, count));
  }

  template <bool Partial>
  static HWY_INLINE V add(V total, Cursor term, std::int64_t lane, std::int64_t count) {
    const V plain = load<Partial>(term.values + lane, count);
    if constexpr (W == Weights::none) return S::template combine<Op>(total, plain);
    return S::mul_add(plain, weights<Partial>(term, lane, count), total);
  }

  template <bool Partial>
  HWY_INLINE void write(V total, T* to, std::int64_t count, bool streams = false) const {
    if (box_.accumulates) total = S::template combine<Op>(load<Partial>(to, count), total);
    if (Partial && count < S::lanes()) return S::store_first(total, to, count);
    streams ? S::stream(total, to) : S::store(total, to);
  }

  template <bool Partial, int... I, class... Totals>
  HWY_INLINE void fold_terms(Cursor term, T* to, std::int64_t count, bool streams,
                             std::integer_sequence<int, I...> /*chains*/, Totals... totals) const {
    for (std::int64_t left = box_.terms; left > 1; --left) {
      term = next_term(term);
      ((totals = add<Partial>(totals, term, I * S::lanes(), count)), ...);
    }
    (write<Partial>(totals, to + I * S::lanes(), count, streams), ...);
  }

  template <bool Partial, int... I>
  HWY_INLINE void fold_vectors(std::int64_t row, std::int64_t lane, std::int64_t count,
                               bool streams, std::integer_sequence<int, I...> vectors) const {
    const Cursor first = at(row, lane);
    if (sizeof...(I) > 1 && box_.prefetches) (prefetch_ahead(first.values + I * S::lanes()), ...);
    fold_terms<Partial>(first, totals_of(row) + lane, count, streams, vectors,
                        value<Partial>(first, I * S::lanes(), count)...);
  }

  HWY_INLINE T* totals_of(std::int64_t row) const {
    return reinterpret_cast<T*>(box_.totals) + row * box_.totals_row_stride;
  }

  /// For rows of one term and under `chains` vectors. Its branches go the same way in every row.
  HWY_INLINE void across_short_rows() const {
    const std::int64_t n = S::lanes(), whole = box_.lanes / n * n, rest = box_.lanes - whole;
    for (std::int64_t row = 0; row < box_.rows; ++row) {
      const Cursor term = at(row, 0);
      T* const to = totals_of(row);
      for (int v = 0; v < chains - 1 && v * n < whole; ++v)
        write<false>(value<false>(term, v * n, n), to + v * n, n);
      if (rest > 0) write<true>(value<true>(term, whole, rest), to + whole, rest);
    }
  }

  HWY_INLINE void across() const {
    constexpr std::int64_t burst = burst_bytes / sizeof(T);
    const std::int64_t n = S::lanes(), lanes = box_.lanes;
    if (lanes == n && !box_.streams) {  // With nothing to decide, it keeps up with the cache.
      for (std::int64_t row = 0; row < box_.rows; ++row)
        fold_vectors<false>(row, 0, n, false, OneChain());
      return;
    }
    const bool maps = box_.terms == 1 && !box_.accumulates;
    if (maps && lanes < chains * n && !(box_.streams && lanes % burst == 0))
      return across_short_rows();
    if (has_streaming_stores && box_.streams && maps && bytes_to_burst(box_.totals) == 0 &&
        (lanes | box_.totals_row_stride) % (chains * n) == 0) {
      for (std::int64_t row = 0; row < box_.rows; ++row) {
        for (std::int64_t lane = 0; lane < lanes; lane += chains * n)
          fold_vectors<false>(row, lane, n, true, Chains());
      }
      return;
    }
    for (std::int64_t row = 0; row < box_.rows; ++row) {
      // Only whole bursts are streamed, and none of a short row with ragged ends.
      const std::int64_t gap = bytes_to_burst(totals_of(row));
      const bool streams = has_streaming_stores && box_.streams && gap % sizeof(T) == 0 &&
                           ((gap == 0 && lanes % burst == 0) || lanes >= 16 * burst);
      const std::int64_t head = streams ? gap / std::int64_t{sizeof(T)} : 0;
      for (std::int64_t lane = 0; lane < head; lane += n) {
        fold_vectors<true>(row, lane, std::min(n, head - lane), false, OneChain());
      }
      std::int64_t lane = head;
      for (; lane + chains * n <= lanes; lane += chains * n)
        fold_vectors<false>(row, lane, n, streams, Chains());
      for (; lane + n <= lanes; lane += n) fold_vectors<false>(row, lane, n, streams, OneChain());
      if (lane < lanes) fold_vectors<true>(row, lane, lanes - lane, false, OneChain());
    }
  }

  /// Along the lanes, a row is first folded into a few totals that take its elements in turn.
  template <bool Along>
  static HWY_NOINLINE HWY_FLATTEN void over_strides(const FoldBox box) {
    constexpr std::int64_t few = 64;
    HWY_ALIGN T partial[few];
    const std::int64_t width = Along ? std::min(few, box.lanes) : box.lanes,
                       step = box.values.lane_stride;
    for (std::int64_t row = 0; row < box.rows; ++row) {
      T* const totals = Along ? partial : Fold(box).totals_of(row);
      bool starts = Along || !box.accumulates;
      for (std::int64_t term = 0; term < box.terms; ++term) {
        for (std::int64_t lane = 0; lane < box.lanes; lane += width, starts = false) {
          const T* const from =
              Fold(box).at(row, lane * step).values + term * box.values.term_stride;
          const std::int64_t count = std::min(width, box.lanes - lane);
          starts ? for_each_lane(count, [=](std::int64_t i) { totals[i] = from[i * step]; })
                 : for_each_lane(count, [=](std::int64_t i) {
                     const T a = totals[i], b = from[i * step];
                     totals[i] = Op == ReduceOp::prod ? times(a, b) : combine<Op>(a, b);
                   });
        }
      }
      if (!Along) continue;
      along_lanes({.lanes = width,
                   .values = {reinterpret_cast<std::byte*>(partial)},
                   .totals = box.totals + row * sizeof(T),
                   .accumulates = box.accumulates});
    }
  }

  /// Folds several terms at a time, as one wide term, and then the parts of what that leaves.
  static void across_few_lanes(const FoldBox& box) {
    constexpr std::int64_t room = 32 * S::most_lanes, bytes = sizeof(T);
    HWY_ALIGN T wide[room];
    const std::int64_t n = S::lanes(), root = std::llround(std::sqrt(box.terms));
    const std::int64_t vectors = std::min<std::int64_t>(ceil_div(root * box.lanes, n), 16);
    const std::int64_t together = std::min(vectors * n / box.lanes, box.terms),
                       lanes = together * box.lanes, group = room / (vectors * n);
    for (std::int64_t first = 0; first < box.rows; first += group) {
      FoldBox step{lanes, box.terms / together, std::min(group, box.rows - first), box.values};
      step.values.data += first * box.values.row_stride * bytes;
      step.values.term_stride = lanes;
      step.totals = reinterpret_cast<std::byte*>(wide);
      step.totals_row_stride = vectors * n;
      across_lanes(step);
      step.values.data += lanes * std::exchange(step.terms, 1) * bytes;
      step.lanes = box.terms % together * box.lanes;
      step.accumulates = true;
      if (step.lanes > 0) across_lanes(step);
      across_lanes({.lanes = box.lanes,
                    .terms = together,
                    .rows = step.rows,
                    .values = {step.totals, box.lanes, vectors * n},
                    .totals = box.totals + first * box.totals_row_stride * bytes,
                    .totals_row_stride = box.totals_row_stride,
                    .accumulates = box.accumulates});
    }
  }

  /// The totals of a vector's worth of dense rows, each `Parts` times `Lanes` long.
  template <int Lanes, int Parts>
  static HWY_INLINE V fold_neighbours(Cursor rows, std::int64_t lane) {
    if constexpr (Lanes == 1) {
      const V last = value<false>(rows, Parts * lane + (Parts - 1) * S::lanes(), 0);
      return Parts == 1 ? last : add<false>(last, rows, Parts * lane, 0);
    } else {
      return S::template combine_neighbours<Op>(
          fold_neighbours<Lanes / 2, Parts>(rows, lane),
          fold_neighbours<Lanes / 2, Parts>(rows, lane + Lanes / 2 * S::lanes()));
    }
  }

  /// Folds whole vectors of rows if those are dense and their length divides two vectors'.
  /// Returns how many it did. The additions are those that any row gets.
  template <int Length = std::min(2 * S::most_lanes, 16)>
  HWY_INLINE std::int64_t fold_dense_rows() const {
    if constexpr (Length < 2) {
      return 0;
    } else {
      if (box_.lanes != Length) return fold_dense_rows<Length / 2>();
      constexpr int lanes = std::min(Length, S::most_lanes);
      const std::int64_t n = S::lanes();
      if (box_.terms > 1 || lanes > n || box_.values.row_stride != Length ||
          (W != Weights::none && box_.weights.row_stride != Length)) {
        return 0;
      }
      std::int64_t row = 0;
      for (; row + n <= box_.rows; row += n) {
        write<false>(fold_neighbours<lanes, Length / lanes>(at(row, 0), 0),
                     reinterpret_cast<T*>(box_.totals) + row, n);
      }
      return row;
    }
  }

  template <int... I, class... Rest>
  HWY_INLINE V fold_lanes(Cursor term, std::integer_sequence<int, I...> /*others*/, V total,
                          Rest... others) const {
    const std::int64_t n = S::lanes(), lanes = box_.lanes;
    for (std::int64_t left = box_.terms; left > 0; --left, term = next_term(term)) {
      std::int64_t lane = 0;
      for (; lane + (1 + int{sizeof...(I)}) * n <= lanes; lane += (1 + sizeof...(I)) * n) {
        total = add<false>(total, term, lane, n);
        ((others = add<false>(others, term, lane + (I + 1) * n, n)), ...);
      }
      for (; lane + n <= lanes; lane += n) total = add<false>(total, term, lane, n);
      if (lane < lanes)
        total = S::first_else(lanes - lane, add<true>(total, term, lane, lanes - lane), total);
    }
    ((total = S::template combine<Op>(total, others)), ...);
    return total;
  }

  HWY_INLINE void fold_rows(std::int64_t first, std::int64_t rows, T* partial) const {
    const std::int64_t n = S::lanes();
    const V none = S::set(identity<T>(Op));
    if (box_.terms == 1 && box_.lanes < chains * n) {
      const std::int64_t whole = (box_.lanes - 1) / n * n, rest = box_.lanes - whole;
      for (std::int64_t r = 0; r < rows; ++r) {
        const Cursor row = at(first + r, 0);
        V total = S::first_else(rest, value<true>(row, whole, rest), none);
        for (int v = 0; v < chains - 1 && v * n < whole; ++v)
          total = add<false>(total, row, v * n, n);
        S::store(total, partial + r * n);
      }
      return;
    }
    for (std::int64_t r = 0; r < rows; ++r) {
      const Cursor row = at(first + r, 0);
      S::store(box_.lanes < chains * n
                   ? fold_lanes(row, std::integer_sequence<int>(), none)
                   : fold_lanes(row, std::make_integer_sequence<int, chains - 1>(), none, none,
                                none, none),
               partial + r * n);
    }
  }

  const FoldBox box_;
};

FoldKernel* find_fold(ElementType type, ReduceOp op, bool along_lanes, Weights weights) {
  FoldKernel* found = nullptr;
  with_reduction(type, op, [&]<class T, ReduceOp Op>() {
    using Plain = Fold<T, Op, Weights::none>;
    found = along_lanes ? Plain::along_lanes : Plain::across_lanes;
    if constexpr (Op == ReduceOp::sum) {
      using Weighted = Fold<T, Op, Weights::for_each_lane>;
      if (weights == Weights::for_each_lane)
        found = along_lanes ? Weighted::along_lanes : Weighted::across_lanes;
      if (weights == Weights::for_all_lanes)
        found = Fold<T, Op, Weights::for_all_lanes>::across_lanes;
    }
  });
  return found;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

OSTRAKA_EXPORT(find_fold);

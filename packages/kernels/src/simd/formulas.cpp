#include "formulas.hpp"

#include <algorithm>

#include "kernels/launch/thresholds.hpp"
#include "kernels/map/formulas/all.hpp"
#include "map/typed_blend.hpp"

#define HWY_TARGET_INCLUDE "simd/formulas.cpp"
#include "plain_loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

template <class Applied, bool Strided, class Result, class... Arguments, int... K>
HWY_INLINE void apply_to_row(Result (*)(Arguments...),
                             std::integer_sequence<int, K...> /*operands*/,
                             const std::byte* const* operands, const std::int64_t* steps,
                             std::byte* result, std::int64_t count) {
  const std::byte* const from[] = {operands[K]...};
  const std::int64_t step[] = {(Strided ? steps[K] : 1)...};
  for_each_lane(count, [=](std::int64_t i) {
    reinterpret_cast<Result*>(result)[i] =
        Applied::of(reinterpret_cast<const Arguments*>(from[K])[Strided ? i * step[K] : i]...);
  });
}

template <class Applied>
HWY_FLATTEN void strided_row(const std::byte* const* operands, const std::int64_t* steps,
                             std::byte* result, std::int64_t count) {
  apply_to_row<Applied, true>(typename Applied::Signature(), typename Applied::Operands(), operands,
                              steps, result, count);
}

/// Separating the flags of complex numbers' parts is quicker than separating the parts.
template <class F, class Real>
HWY_INLINE void compare_parts(const Real* a, const Real* b, Flag* to, std::int64_t count) {
  constexpr std::int64_t chunk = 256;
  for (; count > 0; count -= chunk, a += 2 * chunk, b += 2 * chunk, to += chunk) {
    const std::int64_t length = std::min(chunk, count);
    HWY_ALIGN Flag flags[2 * chunk];
    for_each_lane(2 * length, [&](std::int64_t i) { flags[i] = F::of(a[i], b[i]); });
    for_each_lane(length,
                  [&](std::int64_t i) { to[i] = F::of_parts(flags[2 * i], flags[2 * i + 1]); });
  }
}

template <class Applied>
HWY_FLATTEN void formula_row(const void* /*context*/, const std::byte* const* operands,
                             std::byte* result, std::int64_t count) {
  using F = typename Applied::Formula;
  using T = typename Applied::Element;
  if constexpr (is_complex<T> && requires { F::of_parts(0, 0); }) {
    return compare_parts<F>(reinterpret_cast<const RealOf<T>*>(operands[0]),
                            reinterpret_cast<const RealOf<T>*>(operands[1]),
                            reinterpret_cast<Flag*>(result), count);
  } else if constexpr (std::is_floating_point_v<T> && requires { F::of_usual(T()); }) {
    const T* const from = reinterpret_cast<const T*>(operands[0]);
    typename FloatFormat<T>::Bits rare = 0;
    for (std::int64_t i = 0; i < count; ++i) rare |= F::is_usual(from[i]) ? 0 : 1;
    if (rare == 0) {
      return for_each_lane(
          count, [=](std::int64_t i) { reinterpret_cast<T*>(result)[i] = F::of_usual(from[i]); });
    }
  }
  apply_to_row<Applied, false>(typename Applied::Signature(), typename Applied::Operands(),
                               operands, nullptr, result, count);
}

FormulaLoops find_loops(int number, ElementType type) {
  FormulaLoops found;
  formulas::for_each_definition([&]<class F>(TypeTag<F>) {
    if (F::number != number) return;
    with_type_of<F::takes & kinds::all>(type, [&]<class T>(TypeTag<T>) {
      found.contiguous = formula_row<formulas::Applied<F, T>>;
      constexpr bool by_parts = requires { F::of_parts(0, 0); };
      constexpr std::size_t bytes = by_parts ? sizeof(RealOf<T>) : sizeof(T);
      if constexpr ((F::takes & formulas::light) != 0 && bytes >= least_strided_bytes)
        found.strided = strided_row<formulas::Applied<F, T>>;
    });
  });
  return found;
}

HWY_FLATTEN void fill_positions(std::int64_t* to, std::int64_t first, std::int64_t lanes,
                                std::int64_t lane_stride, std::int64_t rows,
                                std::int64_t row_stride) {
  for_each_lane(lanes, [=](std::int64_t i) { to[i] = first + i * lane_stride; });
  // Rows may be short, so those that are done give as many more at once.
  for (std::int64_t done = 1; done < rows; done *= 2) {
    for_each_lane(std::min(done, rows - done) * lanes,
                  [=](std::int64_t i) { to[done * lanes + i] = to[i] + done * row_stride; });
  }
}

template <class T>
HWY_FLATTEN void blend_row(std::byte* result, std::byte* values, const std::byte* old,
                           std::int64_t count, const Blend& untyped) {
  const TypedBlend<T> blend(untyped);
  T* const to = reinterpret_cast<T*>(result);
  T* const from = reinterpret_cast<T*>(values);
  if (untyped.divisor != 1)
    for_each_lane(count, [=](std::int64_t i) { from[i] = blend.divided(from[i]); });
  if (!untyped.reads_result)
    return for_each_lane(count, [=](std::int64_t i) { to[i] = blend.scaled(from[i]); });
  for_each_lane(count, [=](std::int64_t i) {
    to[i] = blend.added(from[i], reinterpret_cast<const T*>(old)[i]);
  });
}

BlendKernel* find_blend(ElementType type) {
  BlendKernel* found = nullptr;
  with_type_of<kinds::numbers>(type, [&]<class T>(TypeTag<T>) { found = blend_row<T>; });
  return found;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

OSTRAKA_EXPORT(find_loops);
OSTRAKA_EXPORT(fill_positions);
OSTRAKA_EXPORT(find_blend);

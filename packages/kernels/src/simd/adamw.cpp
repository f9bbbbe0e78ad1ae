#include "adamw.hpp"

#define HWY_TARGET_INCLUDE "simd/adamw.cpp"
#include "plain_loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

template <class T>
HWY_FLATTEN void adamw_row(const AdamWRule<T> rule, const AdamWArrays<T> row, std::int64_t count) {
  for_each_lane(count, [=](std::int64_t i) {
    row.result[i] = rule(row.weight[i], row.gradient[i], row.mean[i], row.mean_square[i]);
  });
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ostraka::detail::simd {

void update_row(const AdamWRule<float>& rule, const AdamWArrays<float>& row, std::int64_t count) {
  OSTRAKA_DISPATCH(adamw_row<float>)(rule, row, count);
}

void update_row(const AdamWRule<double>& rule, const AdamWArrays<double>& row, std::int64_t count) {
  OSTRAKA_DISPATCH(adamw_row<double>)(rule, row, count);
}

}  // namespace ostraka::detail::simd
#endif

#pragma once

#include "kernels/map/adamw_rule.hpp"

namespace ostraka::detail::simd {

// Each updates contiguous elements.
void update_row(const AdamWRule<float>& rule, const AdamWArrays<float>& row, std::int64_t count);
void update_row(const AdamWRule<double>& rule, const AdamWArrays<double>& row, std::int64_t count);

}  // namespace ostraka::detail::simd

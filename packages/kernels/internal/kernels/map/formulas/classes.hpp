// The steps of cross-entropy, for one label or one logit.
#pragma once

#include "kernels/map/formulas/statistics.hpp"

namespace ostraka::detail::formulas {

/// PyTorch's `ignore_index`.
inline constexpr std::int64_t ignored_label = -100;

/// A label that is no class, or else `nowhere`.
struct OSTRAKA_FORMULA(StrayLabel, "stray_label", integers | folded) {
  template <class T>
  OSTRAKA_INLINE static std::int64_t of(T label, std::int64_t classes) {
    const bool is_stray = either(label < 0, label >= classes) && label != ignored_label;
    return is_stray ? std::int64_t{label} : std::int64_t{nowhere};
  }
};

/// A stray label spoils the count, which is how all ranks learn of it.
struct OSTRAKA_FORMULA(LabelCount, "label_count", integers | folded) {
  template <class T>
  OSTRAKA_INLINE static double of(T label, std::int64_t classes) {
    const double counted = either(label < 0, label >= classes) ? HUGE_VAL : 1;
    return label == ignored_label ? 0 : counted;
  }
};

struct OSTRAKA_FORMULA(LabelShare, "label_share", integers) {
  template <class T>
  OSTRAKA_INLINE static double of(T label, double count) {
    return double(label != ignored_label) / count;
  }
};

struct OSTRAKA_FORMULA(ScaledProbability, "scaled_probability", floats | costly) {
  template <class T>
  OSTRAKA_INLINE static T of(T logit, double log_total, T factor) {
    return decay(T(logit - log_total)) * factor;
  }
};

}  // namespace ostraka::detail::formulas

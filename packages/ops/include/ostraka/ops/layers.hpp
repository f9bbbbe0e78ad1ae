/// @file
/// What the layers of a network are made of, with PyTorch's names. Each reads its operands from
/// memory once, and takes real elements.
///
/// All but `adamw` have the forms `name([exec,] ... [, into(c, alpha, beta)])`, and record
/// themselves when given a graph's values. All are collective over the operands' mesh. What does
/// not fit is a `ShardingError`.
#pragma once

#include <ostraka/ops/detail/signatures.hpp>

namespace ostraka {

/// The defaults are PyTorch's.
struct AdamWOptions {
  double lr = 1e-3;            ///< The learning rate.
  double beta1 = 0.9;          ///< The decay of the gradient's running mean.
  double beta2 = 0.999;        ///< The decay of its square's running mean.
  double eps = 1e-8;           ///< Added to the denominator.
  double weight_decay = 1e-2;  ///< Each step takes `lr` times this share off the weight.
};

namespace detail {

OperationPtr normalization_operation(bool is_centered, double eps);
Composite cross_entropy_composite();
OperationPtr dropout_operation(double p, std::uint64_t seed, std::int64_t step);
Composite dropout_composite(double p, std::uint64_t seed);
void run_adamw(const Execution& exec, const AnyShardedView& weight, const AnyShardedView& gradient,
               const AnyShardedView& exp_avg, const AnyShardedView& exp_avg_sq, std::int64_t step,
               const AdamWOptions& options);

}  // namespace detail

/// `(x - mean) / sqrt(variance + eps) * weight + bias`, over as many of the last dims as the weight
/// has.
template <detail::ViewOrValue X, detail::ViewOrValue Weight, detail::ViewOrValue Bias,
          detail::OptionalInto... Output>
detail::ElementwiseResult<X, Weight, Bias, Output...> layer_norm(const X& x, const Weight& weight,
                                                                 const Bias& bias, double eps,
                                                                 const Output&... into) {
  return detail::run_or_record(detail::normalization_operation(true, eps), x, weight, bias,
                               into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::ViewOrValue Weight,
          detail::ViewOrValue Bias, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Weight, Bias, Output...> layer_norm(const Exec& exec, const X& x,
                                                                 const Weight& weight,
                                                                 const Bias& bias, double eps,
                                                                 const Output&... into) {
  return detail::run_or_record(detail::normalization_operation(true, eps), exec, x, weight, bias,
                               into...);
}

/// `x / sqrt(mean of its squares + eps) * weight`, over the same dims.
template <detail::ViewOrValue X, detail::ViewOrValue Weight, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Weight, Output...> rms_norm(const X& x, const Weight& weight,
                                                         double eps, const Output&... into) {
  return detail::run_or_record(detail::normalization_operation(false, eps), x, weight, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::ViewOrValue Weight,
          detail::OptionalInto... Output>
detail::ElementwiseResult<X, Weight, Output...> rms_norm(const Exec& exec, const X& x,
                                                         const Weight& weight, double eps,
                                                         const Output&... into) {
  return detail::run_or_record(detail::normalization_operation(false, eps), exec, x, weight,
                               into...);
}

/// The mean of `-log_softmax(logits)` at the labels. The classes are dim 1, or the only dim, and
/// may be cut; the labels have the other dims. A label of -100 is ignored, and any other that is no
/// class is a `ShardingError` on every rank of the mesh.
template <detail::ViewOrValue Logits, detail::ViewOrValue Labels, detail::OptionalInto... Output>
detail::TotalResult<Logits, Labels, Output...> cross_entropy(const Logits& logits,
                                                             const Labels& labels,
                                                             const Output&... into) {
  return detail::run_or_record(detail::cross_entropy_composite(), logits, labels, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue Logits, detail::ViewOrValue Labels,
          detail::OptionalInto... Output>
detail::TotalResult<Logits, Labels, Output...> cross_entropy(const Exec& exec, const Logits& logits,
                                                             const Labels& labels,
                                                             const Output&... into) {
  return detail::run_or_record(detail::cross_entropy_composite(), exec, logits, labels, into...);
}

/// Zeroes each element with probability `p`, and divides the others by `1 - p`. The mask depends on
/// the seed, the step and the element's position in the global tensor alone. The step may be a
/// scalar tensor.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> dropout(const X& x, double p, std::uint64_t seed,
                                                std::int64_t step, const Output&... into) {
  return detail::run_or_record(detail::dropout_operation(p, seed, step), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Output...> dropout(const Exec& exec, const X& x, double p,
                                                std::uint64_t seed, std::int64_t step,
                                                const Output&... into) {
  return detail::run_or_record(detail::dropout_operation(p, seed, step), exec, x, into...);
}
template <detail::ViewOrValue X, detail::ViewOrValue Step, detail::OptionalInto... Output>
detail::ElementwiseResult<X, Step, Output...> dropout(const X& x, double p, std::uint64_t seed,
                                                      const Step& step, const Output&... into) {
  return detail::run_or_record(detail::dropout_composite(p, seed), x, step, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::ViewOrValue Step,
          detail::OptionalInto... Output>
detail::ElementwiseResult<X, Step, Output...> dropout(const Exec& exec, const X& x, double p,
                                                      std::uint64_t seed, const Step& step,
                                                      const Output&... into) {
  return detail::run_or_record(detail::dropout_composite(p, seed), exec, x, step, into...);
}

/// One update of a weight and of its two running means, in place. Those start as zeros, with the
/// weight's sharding; the gradient may have any. Steps count from 1. A graph has `Graph::adamw`.
template <detail::ExecutionSpace Exec>
void adamw(const Exec& exec, const AnyShardedView& weight, const AnyShardedView& gradient,
           const AnyShardedView& exp_avg, const AnyShardedView& exp_avg_sq, std::int64_t step,
           const AdamWOptions& options = {}) {
  detail::run_adamw(exec, weight, gradient, exp_avg, exp_avg_sq, step, options);
}
void adamw(const AnyShardedView& weight, const AnyShardedView& gradient,
           const AnyShardedView& exp_avg, const AnyShardedView& exp_avg_sq, std::int64_t step,
           const AdamWOptions& options = {});

}  // namespace ostraka

/// @file
/// Fourier transforms, with NumPy's names and scaling, over all dims or some.
///
/// Each has the forms `name([exec,] x [, n] [, dims] [, into(c, alpha, beta)])`, is collective over
/// the tensor's mesh, and records itself when given a graph's value. Without `into` the result has
/// whatever sharding costs least. What does not fit is a `ShardingError` on every rank.
#pragma once

#include <ostraka/ops/detail/math_records.hpp>

namespace ostraka {
namespace detail {

enum class FftCall { fftn, ifftn, rfftn, irfftn };

/// Without `dims`, over all of them.
OperationPtr fft_operation(FftCall call, const math::Dims* dims, std::int64_t real_extent = 0);

}  // namespace detail

/// Of complex `float` or `double`.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> fftn(const X& x, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::fftn, nullptr), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> fftn(const Exec& exec, const X& x, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::fftn, nullptr), exec, x,
                               into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> fftn(const X& x, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::fftn, &dims), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> fftn(const Exec& exec, const X& x, const detail::math::Dims& dims,
                                  const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::fftn, &dims), exec, x,
                               into...);
}

/// Divides by the number of points.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> ifftn(const X& x, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::ifftn, nullptr), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> ifftn(const Exec& exec, const X& x, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::ifftn, nullptr), exec, x,
                               into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> ifftn(const X& x, const detail::math::Dims& dims,
                                   const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::ifftn, &dims), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> ifftn(const Exec& exec, const X& x, const detail::math::Dims& dims,
                                   const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::ifftn, &dims), exec, x,
                               into...);
}

/// Of `float` or `double`. The last of the dims keeps `n / 2 + 1` of its n modes.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> rfftn(const X& x, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::rfftn, nullptr), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> rfftn(const Exec& exec, const X& x, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::rfftn, nullptr), exec, x,
                               into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> rfftn(const X& x, const detail::math::Dims& dims,
                                   const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::rfftn, &dims), x, into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> rfftn(const Exec& exec, const X& x, const detail::math::Dims& dims,
                                   const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::rfftn, &dims), exec, x,
                               into...);
}

/// `n` is the real extent of the last of the dims, which has `n / 2 + 1` modes.
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> irfftn(const X& x, std::int64_t n, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::irfftn, nullptr, n), x,
                               into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> irfftn(const Exec& exec, const X& x, std::int64_t n,
                                    const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::irfftn, nullptr, n), exec, x,
                               into...);
}
template <detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> irfftn(const X& x, std::int64_t n, const detail::math::Dims& dims,
                                    const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::irfftn, &dims, n), x,
                               into...);
}
template <detail::ExecutionSpace Exec, detail::ViewOrValue X, detail::OptionalInto... Output>
detail::Result<X, Output...> irfftn(const Exec& exec, const X& x, std::int64_t n,
                                    const detail::math::Dims& dims, const Output&... into) {
  return detail::run_or_record(detail::fft_operation(detail::FftCall::irfftn, &dims, n), exec, x,
                               into...);
}

}  // namespace ostraka

/// @file
/// Defining an operation is local. Calling it on Views is collective over their mesh, and operands
/// that do not fit are a `ShardingError`.
#pragma once

#include <functional>
#include <optional>
#include <ostraka/ops/detail/apply.hpp>
#include <string>
#include <utility>
#include <vector>

namespace ostraka {

/// `none`, `in_each` (as a product is) or `in_all_at_once` (as a sum is).
using Linearity = detail::Linearity;

/// An operation of the user's own. It is called as the built-in ones are: on Views it runs, after
/// any moves that it needs, and on a graph's values it is recorded. Copies share one definition.
class CustomOperation {
 public:
  /// What the operation computes, and how its tensors may be cut.
  struct Definition {
    std::string name;  ///< For listings and errors.
    /// How the dims relate, in einsum's notation: "bi,i->bi". Dims with one label have one extent
    /// and are cut alike.
    std::string dims;
    /// The labels that the kernel must see whole.
    std::string whole{};
    /// The extents of labels that only the result has. They are never cut.
    std::vector<std::pair<char, std::int64_t>> new_extents{};
    /// If set, labels that the result lacks may be cut, and the ranks' results are terms of this
    /// reduction; a rank with an empty input gets its identity, and the kernel is not called there.
    /// Otherwise they stay whole, as they do for a sum or product of 16-bit floats.
    std::optional<ReduceOp> reduction{};
    /// Which inputs may stay `P(sum)`.
    Linearity linearity = Linearity::none;
    /// If unset, all inputs must have one type, which the result has too.
    std::optional<ElementType> result_type{};

    /// Writes this rank's piece of the result, with work queued on `exec`. That piece starts as
    /// zeros, or as the reduction's identity. The pieces may be empty and have any strides: take
    /// them as `local<const float**, Kokkos::LayoutStride>()`. They are lent for the call.
    std::function<void(const Kokkos::DefaultExecutionSpace& exec, const Fields& inputs,
                       const AnyShardedView& result)>
        kernel{};

    /// The gradient of input number `input`, or an empty `Value` if it is zero.
    std::function<Value(const std::vector<Value>& inputs, const Value& result,
                        const Value& result_gradient, int input)>
        gradient{};
  };

  /// Throws `Error` without a name or a kernel.
  explicit CustomOperation(Definition definition);

  /// Runs it into a new tensor, or records it.
  template <detail::ViewOrValue... Inputs>
  detail::Result<Inputs...> operator()(const Inputs&... inputs) const {
    return detail::run_or_record(operation_, inputs...);
  }
  template <detail::ExecutionSpace Exec, detail::Sharded... Inputs>
  AnyShardedView operator()(const Exec& exec, const Inputs&... inputs) const {
    return detail::run_on(exec, nullptr, operation_, inputs...);
  }
  /// Allocates no result: `op(exec, {a, b}, into(c))`.
  template <detail::ExecutionSpace Exec>
  void operator()(const Exec& exec, const Fields& inputs, const detail::Into& output) const {
    detail::run_operation(exec, operation_, inputs, &output);
  }
  void operator()(const Fields& inputs, const detail::Into& output) const {
    detail::run_operation({}, operation_, inputs, &output);
  }

 private:
  detail::OperationPtr operation_;
};

}  // namespace ostraka

/// @file
/// Running a contraction is collective over the operands' mesh; planning and recording are local. A
/// bad expression is a `ParseError`, and operands that do not fit it are a `ShardingError`.
#pragma once

#include <memory>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/ops/detail/einsum_arguments.hpp>
#include <ostraka/ops/value.hpp>
#include <string>
#include <string_view>

namespace ostraka {
namespace detail {

AnyShardedView run_einsum(const Execution& exec, std::string_view expression,
                          const EinsumArguments& arguments);

}  // namespace detail

/// Contracts tensors as NumPy's `einsum` does. Collective over their mesh.
///
/// The arguments are the operands (sharded Views, `conj(view)`, or vectors of either), then
/// optionally `into(c, alpha, beta)`, then optionally an `EinsumOptions`. Without `into` it returns
/// a new tensor, which is `P(sum)` along each axis that cuts a contracted label. Plans are kept in
/// a bounded cache.
template <detail::ExecutionSpace Exec, detail::EinsumArgument... Arguments>
detail::EinsumResult<Arguments...> einsum(const Exec& exec, std::string_view expression,
                                          const Arguments&... arguments) {
  return static_cast<detail::EinsumResult<Arguments...>>(
      detail::run_einsum(exec, expression, detail::EinsumArguments(arguments...)));
}

template <detail::EinsumArgument... Arguments>
detail::EinsumResult<Arguments...> einsum(std::string_view expression,
                                          const Arguments&... arguments) {
  return static_cast<detail::EinsumResult<Arguments...>>(
      detail::run_einsum({}, expression, detail::EinsumArguments(arguments...)));
}

/// Records the contraction in the values' graph.
Value einsum(std::string_view expression, const std::vector<Value>& operands,
             const EinsumOptions& options = {});

template <class... Rest>
requires(std::is_same_v<Rest, Value>&&...) Value
    einsum(std::string_view expression, const Value& first, const Rest&... rest) {
  return einsum(expression, std::vector<Value>{first, rest...});
}

/// A persistent plan for an `einsum`. It holds no Views, and running it with `into` allocates
/// nothing. Copies share one plan.
class Einsum {
 public:
  /// No plan yet: every call but assignment throws.
  Einsum() = default;
  /// Plans for Views with the mesh, shardings, element type and memory space of these. Local.
  template <detail::EinsumArgument... Arguments>
  explicit Einsum(std::string_view expression, const Arguments&... arguments) {
    plan(expression, detail::EinsumArguments(arguments...));
  }

  /// Takes arguments like those planned for, without the options; alpha and beta may differ.
  template <detail::ExecutionSpace Exec, detail::EinsumArgument... Arguments>
  detail::EinsumResult<Arguments...> operator()(const Exec& exec,
                                                const Arguments&... arguments) const {
    return run_with(exec, arguments...);
  }
  template <detail::EinsumArgument... Arguments>
  detail::EinsumResult<Arguments...> operator()(const Arguments&... arguments) const {
    return run_with({}, arguments...);
  }

  /// The order, the kernels, the moves, the cost and the peak memory, for people.
  std::string explain() const;

 private:
  struct State;

  template <class... Arguments>
  detail::EinsumResult<Arguments...> run_with(const detail::Execution& exec,
                                              const Arguments&... arguments) const {
    static_assert(detail::count_of<EinsumOptions, Arguments...> == 0,
                  "an Einsum takes its options when it is made");
    return static_cast<detail::EinsumResult<Arguments...>>(
        run(exec, detail::EinsumArguments(arguments...)));
  }

  void plan(std::string_view expression, const detail::EinsumArguments& arguments);
  AnyShardedView run(const detail::Execution& exec, const detail::EinsumArguments& arguments) const;
  State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace ostraka

// From an operation's public functions to its record: Views run it, and values record it.
#pragma once

#include <memory>
#include <ostraka/ops/detail/recorder.hpp>
#include <ostraka/ops/into.hpp>
#include <ostraka/view/redistribute.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace ostraka::detail {

using OperationPtr = std::shared_ptr<const Operation>;

template <class T>
concept ViewOrValue = Sharded<T> || std::is_same_v<T, Value>;

template <class... Arguments>
inline constexpr bool is_recorded =
    ((std::is_same_v<Arguments, Value> || std::is_same_v<Arguments, std::vector<Value>>) || ...);

template <class... Arguments>
using Result = std::conditional_t<is_recorded<Arguments...>, Value, AnyShardedView>;

/// Runs an operation with a kernel from a bounded cache. Without `into` it returns the result.
AnyShardedView run_operation(const Execution& exec, const OperationPtr& operation,
                             std::span<const AnyShardedView* const> inputs, const Into* into);
AnyShardedView run_operation(const Execution& exec, const OperationPtr& operation,
                             const Fields& inputs, const Into* into);

/// The inputs are Views and numbers, or one list of Views. Numbers are part of the operation.
template <class... Inputs>
AnyShardedView run_on(const Execution& exec, const Into* into, const OperationPtr& operation,
                      const Inputs&... inputs) {
  static_assert(!is_recorded<Inputs...>, "a graph's values take no execution space and no into");
  if constexpr ((Sharded<Inputs> || ...)) {
    const AnyShardedView* views[sizeof...(Inputs)];
    std::size_t count = 0;
    const auto add = [&](const auto& input) {
      if constexpr (Sharded<std::decay_t<decltype(input)>>) views[count++] = &input;
    };
    (add(inputs), ...);
    return run_operation(exec, operation, std::span(views, count), into);
  } else {
    return run_operation(exec, operation, Fields(inputs...), into);
  }
}

inline void add_values(std::vector<Value>& list, const Value& value) { list.push_back(value); }
inline void add_values(std::vector<Value>& list, const std::vector<Value>& all) { list = all; }
inline void add_values(std::vector<Value>& /*list*/, const Multiplier& /*number*/) {}

template <class... Inputs>
Result<Inputs...> run_or_record(const OperationPtr& operation, const Inputs&... inputs) {
  if constexpr (is_recorded<Inputs...>) {
    static_assert(!(Sharded<Inputs> || ...), "make the View an input of the values' graph");
    std::vector<Value> values;
    (add_values(values, inputs), ...);
    return record(operation, values);
  } else {
    return run_on({}, nullptr, operation, inputs...);
  }
}

/// Unlike a constraint, this stops Clang before it forms the result's type.
template <class Exec>
using IfExecutionSpace = std::enable_if_t<ExecutionSpace<Exec>, int>;

}  // namespace ostraka::detail

#define OSTRAKA_DETAIL_LIST(...) __VA_ARGS__

/// Defines `name([exec,] parameters... [, into(...)])`. Lists come in parentheses; after them come
/// the expression that makes the operation's record, and then its inputs.
#define OSTRAKA_DETAIL_OPERATION(name, template_parameters, result, parameters, ...)        \
  template <OSTRAKA_DETAIL_LIST template_parameters>                                        \
  OSTRAKA_DETAIL_LIST result name(OSTRAKA_DETAIL_LIST parameters) {                         \
    return detail::run_or_record(__VA_ARGS__);                                              \
  }                                                                                         \
  template <class Exec, OSTRAKA_DETAIL_LIST template_parameters,                            \
            detail::IfExecutionSpace<Exec> = 0>                                             \
  OSTRAKA_DETAIL_LIST result name(const Exec& exec, OSTRAKA_DETAIL_LIST parameters) {       \
    return detail::run_on(exec, nullptr, __VA_ARGS__);                                      \
  }                                                                                         \
  template <OSTRAKA_DETAIL_LIST template_parameters>                                        \
  void name(OSTRAKA_DETAIL_LIST parameters, const detail::Into& output) {                   \
    detail::run_on({}, &output, __VA_ARGS__);                                               \
  }                                                                                         \
  template <detail::ExecutionSpace Exec, OSTRAKA_DETAIL_LIST template_parameters>           \
  void name(const Exec& exec, OSTRAKA_DETAIL_LIST parameters, const detail::Into& output) { \
    detail::run_on(exec, &output, __VA_ARGS__);                                             \
  }

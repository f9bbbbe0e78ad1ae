// From an operation's public functions to its record: Views run it, and values record it.
#pragma once

#include <functional>
#include <memory>
#include <ostraka/ops/detail/recorder.hpp>
#include <ostraka/ops/into.hpp>
#include <ostraka/view/redistribute.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace ostraka::detail {

using OperationPtr = std::shared_ptr<const Operation>;

/// An operation that is made of others. On Views its steps run one after another.
struct Composite {
  std::string name;  ///< With all that ranks must agree on.
  /// Its result must come from an operation that makes a new tensor.
  std::function<Value(const std::vector<Value>& inputs)> steps;
  // On Views: whether the result takes the first input's sharding, and whether that input, which
  // several steps read, is first reduced if it is a `P`.
  bool keeps_sharding = false;
  bool reduces_first = false;
};

Value record(const Composite& composite, const std::vector<Value>& inputs);

template <class T>
concept ViewOrValue = Sharded<T> || std::is_same_v<T, Value>;

/// A last parameter `const Output&... into` takes `into(c, alpha, beta)`, or nothing.
template <class T>
concept OptionalInto = std::is_same_v<T, Into>;

template <class... Arguments>
inline constexpr bool is_recorded =
    ((std::is_same_v<Arguments, Value> || std::is_same_v<Arguments, std::vector<Value>>) || ...);

template <class Type, class... Arguments>
using VoidIfInto = std::conditional_t<(std::is_same_v<Arguments, Into> || ...), void, Type>;

/// A `Value` if the call has any, `void` if it has `into(...)`, and otherwise an `AnyShardedView`.
template <class... Arguments>
using Result =
    VoidIfInto<std::conditional_t<is_recorded<Arguments...>, Value, AnyShardedView>, Arguments...>;

/// The argument of type `T`, or null.
template <class T, class... Arguments>
const T* find_argument(const Arguments&... arguments) {
  const T* found = nullptr;
  const auto look_at = [&](const auto& argument) {
    if constexpr (std::is_same_v<decltype(argument), const T&>) found = &argument;
  };
  (look_at(arguments), ...);
  return found;
}

/// Runs an operation with a kernel from a bounded cache. Without `into` it returns the result.
AnyShardedView run_operation(const Execution& exec, const OperationPtr& operation,
                             std::span<const AnyShardedView* const> inputs, const Into* into);
AnyShardedView run_operation(const Execution& exec, const Composite& composite,
                             std::span<const AnyShardedView* const> inputs, const Into* into);

template <class Record>
AnyShardedView run_operation(const Execution& exec, const Record& operation, const Fields& inputs,
                             const Into* into) {
  std::vector<const AnyShardedView*> views(inputs.size());
  for (int k = 0; k < inputs.size(); ++k) views[k] = &inputs[k];
  return run_operation(exec, operation, std::span<const AnyShardedView* const>(views), into);
}

/// Runs it on the Views among the inputs, or on their one `Fields`. Numbers are part of the
/// operation.
template <class Record, class... Inputs>
AnyShardedView run_on(const Execution& exec, const Into* into, const Record& operation,
                      const Inputs&... inputs) {
  if constexpr ((Sharded<Inputs> || ...)) {
    const AnyShardedView* views[sizeof...(Inputs)];
    std::size_t count = 0;
    const auto add = [&](const auto& input) {
      if constexpr (Sharded<std::decay_t<decltype(input)>>) views[count++] = &input;
    };
    (add(inputs), ...);
    return run_operation(exec, operation, std::span<const AnyShardedView* const>(views, count),
                         into);
  } else {
    return run_operation(exec, operation, *find_argument<Fields>(inputs...), into);
  }
}

inline void add_values(std::vector<Value>& list, const Value& value) { list.push_back(value); }
inline void add_values(std::vector<Value>& list, const std::vector<Value>& all) { list = all; }
inline void add_values(std::vector<Value>& /*list*/, const Multiplier& /*number*/) {}

/// Takes the arguments `[exec,] inputs... [, into]` of a public function, after an `OperationPtr`
/// or a `Composite`.
template <class Record, class First, class... Rest>
Result<First, Rest...> run_or_record(const Record& operation, const First& first,
                                     const Rest&... rest) {
  constexpr int outputs = (0 + ... + OptionalInto<Rest>);
  static_assert(outputs <= 1, "an operation takes one into(...) at most");
  using Returned = Result<First, Rest...>;
  if constexpr (!is_recorded<First, Rest...>) {
    const Into* into = find_argument<Into>(first, rest...);
    if constexpr (ExecutionSpace<First>) {
      return static_cast<Returned>(run_on(first, into, operation, rest...));
    } else {
      return static_cast<Returned>(run_on({}, into, operation, first, rest...));
    }
  } else {
    constexpr bool has_options = ExecutionSpace<First> || outputs > 0;
    constexpr bool has_views = (Sharded<First> || ... || Sharded<Rest>);
    static_assert(!has_options, "a graph's values take no execution space and no into");
    static_assert(!has_views, "make the View an input of the values' graph");
    if constexpr (!has_options && !has_views) {
      std::vector<Value> values;
      (add_values(values, first), ..., add_values(values, rest));
      return record(operation, values);
    }
  }
}

/// Unlike a constraint, this stops Clang before it forms the result's type.
template <class Exec>
using IfExecutionSpace = std::enable_if_t<ExecutionSpace<Exec>, int>;

}  // namespace ostraka::detail

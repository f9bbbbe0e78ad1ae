#pragma once

#include <array>
#include <cstdint>
#include <ostraka/ops/detail/call.hpp>
#include <ostraka/ops/einsum_operand.hpp>
#include <ostraka/ops/einsum_options.hpp>
#include <type_traits>

namespace ostraka::detail {

template <class T>
concept OneOperand = std::is_base_of_v<AnyShardedView, T> || std::is_same_v<T, EinsumOperand>;

template <class T>
concept OperandList = !OneOperand<T> && OneOperand<typename T::value_type>;

template <class T, class... Arguments>
inline constexpr int count_of = (0 + ... + (std::is_same_v<T, Arguments> ? 1 : 0));

template <class T>
concept EinsumArgument =
    OneOperand<T> || OperandList<T> || std::is_same_v<T, Into> || std::is_same_v<T, EinsumOptions>;

/// A call with `into` returns nothing.
template <class... Arguments>
using EinsumResult = std::conditional_t<count_of<Into, Arguments...> == 0, AnyShardedView, void>;

/// Sorts the arguments of one call by their types. It points to them, and allocates nothing.
class EinsumArguments {
 public:
  template <EinsumArgument... Arguments>
  explicit EinsumArguments(const Arguments&... arguments) {
    static_assert(count_of<Into, Arguments...> <= 1, "einsum takes one into(...) at most");
    static_assert(count_of<EinsumOptions, Arguments...> <= 1, "einsum takes its options once");
    (add(arguments), ...);
  }

  /// Throws `ShardingError` if there are no operands, or too many.
  Call call() const;
  std::uint64_t conjugated() const { return conjugated_; }
  const EinsumOptions& options() const;

 private:
  void add(const AnyShardedView& view) {
    if (count_ < max_operands) operands_[count_] = &view;
    ++count_;
  }
  void add(const EinsumOperand& operand) {
    if (operand.conjugated_ && count_ < max_operands) conjugated_ |= std::uint64_t{1} << count_;
    add(operand.view_);
  }
  template <OperandList List>
  void add(const List& operands) {
    for (const auto& operand : operands) add(operand);
  }
  void add(const Into& into) { into_ = &into; }
  void add(const EinsumOptions& options) { options_ = &options; }

  std::array<const AnyShardedView*, max_operands> operands_;
  std::int64_t count_ = 0;
  std::uint64_t conjugated_ = 0;
  const Into* into_ = nullptr;
  const EinsumOptions* options_ = nullptr;
};

}  // namespace ostraka::detail

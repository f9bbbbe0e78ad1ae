// The concepts and result types in which the signatures of operations are written.
#pragma once

#include <ostraka/ops/detail/typed_result.hpp>

namespace ostraka::detail {

/// Whether the arguments are `[exec,] operands... [, into(c)]`, with a tensor among the operands.
template <class... Arguments>
constexpr bool has_operands(int count) {
  [[maybe_unused]] int place = 0;
  const bool is_in_order =
      ((++place, math::Operand<Arguments> || (ExecutionSpace<Arguments> && place == 1) ||
                     (OptionalInto<Arguments> && place == int{sizeof...(Arguments)})) &&
       ...);
  return is_in_order && (ViewOrValue<Arguments> || ...) &&
         (0 + ... + int{math::Operand<Arguments>}) == count;
}

/// `([exec,] a [, into(c)])`, where `a` is a View or a graph's value.
template <class... Arguments>
concept UnaryCall = has_operands<Arguments...>(1);

/// `([exec,] a, b [, into(c)])`, where one of `a` and `b` may be a number.
template <class... Arguments>
concept BinaryCall = has_operands<Arguments...>(2);

/// `([exec,] a, b, c [, into(d)])`, where all but one of the operands may be numbers.
template <class... Arguments>
concept TernaryCall = has_operands<Arguments...>(3);

// If all tensors of a call are `ShardedView`s and it has no `into`, each of these is one too, with
// the elements that it names. Otherwise it is `Result`.

/// The operands' elements, in their broadcast shape.
template <class... Arguments>
using ElementwiseResult = math::Mapped<math::ElementOf<Arguments...>, Arguments...>;
/// The same, but real.
template <class... Arguments>
using MagnitudeResult = math::Mapped<math::RealElementOf<Arguments...>, Arguments...>;
/// The same, but `bool`.
template <class... Arguments>
using ComparisonResult = math::Mapped<bool, Arguments...>;
/// The same, with the elements of `A` and `B`.
template <class Condition, class A, class B, class... Output>
using WhereResult = math::Mapped<math::CommonElement<A, B>, Condition, A, B, Output...>;

/// One of the operands' elements, with no dims.
template <class... Arguments>
using TotalResult = math::Total<math::ElementOf<Arguments...>, Arguments...>;
/// The same, but real.
template <class... Arguments>
using NormResult = math::Total<math::RealElementOf<Arguments...>, Arguments...>;
/// The same, but `std::int64_t`.
template <class... Arguments>
using IndexResult = math::Total<std::int64_t, Arguments...>;

}  // namespace ostraka::detail

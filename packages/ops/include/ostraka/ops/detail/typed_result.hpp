// The static type of an operation's result: a typed View wherever the operands' types tell it.
#pragma once

#include <ostraka/ops/detail/apply.hpp>

namespace ostraka::detail::math {

template <class T>
concept Scalar = std::is_convertible_v<const T&, Multiplier>;

template <class T>
concept Operand = ViewOrValue<T> || Scalar<T>;

/// One of two operands must be a tensor.
template <class T, class Other>
concept OperandBeside = (ViewOrValue<T> || ViewOrValue<Other>)&&Operand<T>;

template <class T, int Dims>
struct DataTypeOf : DataTypeOf<T*, Dims - 1> {};
template <class T>
struct DataTypeOf<T, 0> {
  using type = T;
};

template <class T>
struct RealPart {
  using type = T;
};
template <class T>
struct RealPart<Kokkos::complex<T>> : RealPart<T> {};
template <class T>
struct RealPart<std::complex<T>> : RealPart<T> {};

/// What the type of an argument says.
template <class T>
struct Known {
  static constexpr bool is_typed = Scalar<T> || ExecutionSpace<T>;  ///< Whether the result may be.
  static constexpr int dims = -1;
  using Element = T;
};
template <class DataType, class... Properties>
struct Known<ShardedView<DataType, Properties...>> {
  using View = Kokkos::View<DataType, Properties...>;
  static constexpr bool is_typed = true;
  static constexpr int dims = dims_of<View>;
  using Element = typename View::non_const_value_type;
  template <class Other, int Dims>
  using With = ResultOf<typename DataTypeOf<Other, Dims>::type, Properties...>;
};

/// The most dims of any operand, and the operand whose memory order the result takes.
template <class... Arguments>
struct Broadcast {
  static constexpr int dims = -1;
  using Guide = void;
};
template <class First, class... Rest>
struct Broadcast<First, Rest...> {
  using Others = Broadcast<Rest...>;
  static constexpr int own = Known<First>::dims;
  static constexpr int dims = own > Others::dims ? own : Others::dims;
  using Guide = std::conditional_t<own >= 2 || own == dims, Known<First>, typename Others::Guide>;
};

/// False for numbers alone, since Clang forms a result's type before it checks constraints.
template <class... Operands>
inline constexpr bool has_typed_result =
    (Known<Operands>::is_typed && ...) && Broadcast<Operands...>::dims >= 0;

template <bool IsTyped, class Element, int Dims, class... Operands>
struct TypedResult {
  using type = Result<Operands...>;
};
template <class Element, int Dims, class... Operands>
struct TypedResult<true, Element, Dims, Operands...> {
  using type = typename Broadcast<Operands...>::Guide::template With<Element, Dims>;
};

/// The result of an elementwise operation.
template <class Element, class... Operands>
using Mapped = typename TypedResult<has_typed_result<Operands...>, Element,
                                    Broadcast<Operands...>::dims, Operands...>::type;

/// The result of a reduction over all dims.
template <class Element, class... Operands>
using Total = typename TypedResult<has_typed_result<Operands...>, Element, 0, Operands...>::type;

template <class... Arguments>
struct FirstTensor {
  using Element = void;
};
template <class First, class... Rest>
struct FirstTensor<First, Rest...>
    : std::conditional_t<ViewOrValue<First>, Known<First>, FirstTensor<Rest...>> {};

template <class T>
inline constexpr bool is_complex_view =
    ViewOrValue<T> && !std::is_same_v<typename Known<T>::Element,
                                      typename RealPart<typename Known<T>::Element>::type>;

template <class... Arguments>
struct LeadingTensor : FirstTensor<Arguments...> {};
template <class First, class... Rest>
requires(!is_complex_view<First> &&
         (is_complex_view<Rest> || ...)) struct LeadingTensor<First, Rest...>
    : LeadingTensor<Rest...> {
};

/// Of the first complex View, or else of the first tensor.
template <class... Arguments>
using ElementOf = typename LeadingTensor<Arguments...>::Element;

template <class... Arguments>
using RealElementOf = typename RealPart<ElementOf<Arguments...>>::type;

/// That of the tensor among two operands; of two numbers, the wider type.
template <class A, class B>
using CommonElement = typename Known<std::conditional_t<
    ViewOrValue<A> || (!ViewOrValue<B> && element_type_of<A>.kind >= element_type_of<B>.kind), A,
    B>>::Element;

}  // namespace ostraka::detail::math

// The part of `transform` that is compiled with the user's function: its innermost loop.
#pragma once

#include <ostraka/ops/detail/typed_result.hpp>
#include <utility>

namespace ostraka::detail::math {

/// The result's place among the tensors, after the most inputs that there can be.
inline constexpr int output_at = 4;

/// Loops from the fastest to the slowest. A work item is `span` steps of the first.
struct TransformNest {
  std::byte* data[output_at + 1];
  int loops;
  std::int64_t extents[max_dims];
  std::int64_t strides[max_dims][output_at + 1];
  std::int64_t span;
  std::int64_t spans;  ///< In the first loop.
  std::int64_t items;
};

/// The user's function, with its type erased.
struct UserFunction {
  std::shared_ptr<const void> body;
  ElementType arguments[output_at];
  ElementType result;
  void (*on_host)(const void* body, const TransformNest& nest, std::int64_t first,
                  std::int64_t last);
  /// Null if the operands' types say that they are on the host.
  void (*on_device)(const void* body, const TransformNest& nest,
                    const Kokkos::DefaultExecutionSpace& exec) = nullptr;
};

OperationPtr transform_record(UserFunction function);

template <class Body, class Numbers, class... Arguments>
struct TransformLoop;

template <class Body, int... K, class... Arguments>
struct TransformLoop<Body, std::integer_sequence<int, K...>, Arguments...> {
  using Element = std::decay_t<std::invoke_result_t<const Body&, const Arguments&...>>;

  Body body;
  TransformNest nest;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t first = item % nest.spans * nest.span;
    const std::int64_t end = first + nest.span;
    const std::int64_t last = end < nest.extents[0] ? end : nest.extents[0];
    std::int64_t at[output_at + 1] = {};
    item /= nest.spans;
    for (int l = 1; l < nest.loops; item /= nest.extents[l++]) {
      for (int k = 0; k <= output_at; ++k) at[k] += item % nest.extents[l] * nest.strides[l][k];
    }
    run(first, last, reinterpret_cast<Element*>(nest.data[output_at]) + at[output_at],
        reinterpret_cast<const Arguments*>(nest.data[K]) + at[K]...);
  }

  KOKKOS_FUNCTION void run(std::int64_t i, std::int64_t last, Element* to,
                           const Arguments*... from) const {
    const std::int64_t out = nest.strides[0][output_at], in[] = {nest.strides[0][K]...};
    if (out == 1 && ((in[K] == 1) && ...)) {
      for (; i < last; ++i) to[i] = body(from[i]...);
    } else {
      for (; i < last; ++i) to[i * out] = body(from[i * in[K]]...);
    }
  }

  static void on_host(const void* body, const TransformNest& nest, std::int64_t first,
                      std::int64_t last) {
    const TransformLoop loop{*static_cast<const Body*>(body), nest};
    for (; first < last; ++first) loop(first);
  }

  static void on_device(const void* body, const TransformNest& nest,
                        const Kokkos::DefaultExecutionSpace& exec) {
    using Items =
        Kokkos::RangePolicy<Kokkos::DefaultExecutionSpace, Kokkos::IndexType<std::int64_t>>;
    Kokkos::parallel_for("ostraka::apply", Items(exec, 0, nest.items),
                         TransformLoop{*static_cast<const Body*>(body), nest});
  }

  template <bool MayBeOnDevice>
  static OperationPtr record(const Body& body) {
    UserFunction function{std::make_shared<const Body>(body),
                          {element_type_of<Arguments>...},
                          element_type_of<Element>,
                          &on_host};
    if constexpr (MayBeOnDevice) function.on_device = &on_device;
    return transform_record(std::move(function));
  }
};

template <class Body, class... Arguments>
using LoopOf =
    TransformLoop<Body, std::make_integer_sequence<int, sizeof...(Arguments)>, Arguments...>;

template <class Body, class Class, class Result, class... Arguments>
LoopOf<Body, std::decay_t<Arguments>...> loop_by_parameters(Result (Class::*)(Arguments...) const);

/// Typed Views say what the elements are; for others, the function's parameters do.
template <bool Typed, class Body, class... Inputs>
struct TransformOf {
  using Loop = decltype(loop_by_parameters<Body>(&Body::operator()));
  static constexpr bool on_device = has_device;
};
template <class Body, class... Inputs>
struct TransformOf<true, Body, Inputs...> {
  using Loop = LoopOf<Body, typename Known<Inputs>::Element...>;
  static constexpr bool on_device =
      has_device && (std::is_same_v<typename Inputs::memory_space::execution_space,
                                    Kokkos::DefaultExecutionSpace> &&
                     ...);
};

template <class Body, class... Inputs>
using Transform = TransformOf<(Known<Inputs>::is_typed && ...), Body, Inputs...>;

template <class T>
concept Callable = std::is_class_v<T> && !ViewOrValue<T> && !std::is_same_v<T, Into>;

/// Empty for what is no call of `transform`, which Clang tries before it checks constraints.
template <class Body, class... Inputs>
struct Transformed {};
template <Callable Body, ViewOrValue... Inputs>
struct Transformed<Body, Inputs...> {
  using type = Mapped<typename Transform<Body, Inputs...>::Loop::Element, Inputs...>;
};

template <class... Inputs, class Body>
OperationPtr transform_record_of(const Body& body) {
  using Chosen = Transform<Body, Inputs...>;
  return Chosen::Loop::template record<Chosen::on_device>(body);
}

}  // namespace ostraka::detail::math

// The kernel behind for_each and fill.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>
#include <ostraka/view/detail/open_requests.hpp>
#include <utility>

namespace ostraka::detail {

/// Whether it can be called with the leading arguments and then `Dims` indices.
template <class Function, int Dims, class... Leading>
inline constexpr bool takes_indices = takes_indices<Function, Dims - 1, Leading..., std::int64_t>;
template <class Function, class... Leading>
inline constexpr bool takes_indices<Function, 0, Leading...> =
    std::is_invocable_v<const Function&, Leading...>;

template <class T>
concept HasCallOperator = requires {
  &T::operator();
};

/// A function is no constant, though one without captures converts to `bool`.
template <class Value, class Element>
concept ConstantFor = std::is_same_v<Value, Element> ||
    (!HasCallOperator<Value> && !std::is_function_v<std::remove_pointer_t<Value>> &&
     requires(const Value& value) { static_cast<Element>(value); });

template <class Function>
struct AssignResult {
  Function function;

  template <class Element, class... Indices>
  KOKKOS_INLINE_FUNCTION void operator()(Element& element, Indices... indices) const {
    element = static_cast<Element>(function(indices...));
  }
};

template <class Element>
struct AssignConstant {
  Element constant;

  template <class... Indices>
  KOKKOS_INLINE_FUNCTION void operator()(Element& element, Indices... /*indices*/) const {
    element = constant;
  }
};

/// Work item n is a span of at most `Span` elements along dim `Inner`.
template <class Element, class Body, int Inner, std::int64_t Span, int... Dims>
struct ElementLoop {
  static constexpr int dims = sizeof...(Dims);

  Body body;
  Element* data;
  IndexMap map;
  std::int64_t extents[dims];
  std::int64_t strides[dims];
  std::int64_t spans;  ///< In one row.

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t first = item % spans * Span;
    const std::int64_t last = first + Span < extents[Inner] ? first + Span : extents[Inner];
    std::int64_t global[dims] = {};
    Element* row = data;
    item /= spans;
    for (int step = 1; step < dims; ++step) {
      const int d = Inner == 0 ? step : Inner - step;
      const std::int64_t index = item % extents[d];
      item /= extents[d];
      global[d] = map.global(d, index);
      row += index * strides[d];
    }
    const std::int64_t stride = strides[Inner];
    if (map.consecutive(Inner)) {
      const std::int64_t offset = map.global(Inner, 0);
      for (std::int64_t i = first; i < last; ++i) {
        body(row[i * stride], std::int64_t{Dims == Inner ? offset + i : global[Dims]}...);
      }
      return;
    }
    for (std::int64_t i = first; i < last; ++i) {
      global[Inner] = map.global(Inner, i);
      body(row[i * stride], std::int64_t{global[Dims]}...);
    }
  }
};

template <class Element, class Body>
struct ScalarLoop {
  Body body;
  Element* data;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t /*item*/) const { body(*data); }
};

template <class Exec>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

template <class Element, int Inner, class Exec, class Body, int... Dims>
void loop_along(const char* label, const Exec& exec, const AnyShardedView& view, const Body& body,
                std::integer_sequence<int, Dims...> /*dims*/) {
  // A device wants neighbouring threads on neighbouring elements; a core wants long rows.
  constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
  constexpr std::int64_t span = on_host ? 4096 : 1;
  const Piece& piece = tensor_of(view).piece;
  const std::int64_t spans = (piece.extents[Inner] + span - 1) / span;
  std::int64_t items = 1;
  for (const int dim : {Dims...}) items *= dim == Inner ? spans : piece.extents[dim];
  if (items == 0) return;
  Kokkos::parallel_for(
      label, Range<Exec>(exec, 0, items),
      ElementLoop<Element, Body, Inner, span, Dims...>{body,
                                                       reinterpret_cast<Element*>(piece.data),
                                                       view.index_map(),
                                                       {piece.extents[Dims]...},
                                                       {piece.strides[Dims]...},
                                                       spans});
}

/// Whether the function can take its element as a constant. A generic one cannot be asked.
template <class Body, class Element, int Dims>
constexpr Access access_of() {
  if constexpr (HasCallOperator<Body>) {
    if (takes_indices<Body, Dims, const Element&>) return Access::read;
  }
  return std::is_const_v<Element> ? Access::read : Access::write;
}

template <class View, class Exec, class Body>
void loop_over(const char* label, const Exec& exec, const AnyShardedView& view, const Body& body) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "this execution space cannot reach the View's memory");
  using Element = typename View::value_type;
  constexpr int dims = dims_of<View>;
  if (!view.mesh().contains_me()) return;
  finish_requests(default_instance(exec), view, access_of<Body, Element, dims>());
  if constexpr (dims == 0) {
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, 1),
                         ScalarLoop<Element, Body>{body, static_cast<Element*>(view.data())});
  } else {
    constexpr auto all_dims = std::make_integer_sequence<int, dims>();
    if constexpr (has_layout<View, Kokkos::LayoutStride>) {
      if (tensor_of(view).piece.order[dims - 1] == 0) {
        return loop_along<Element, 0>(label, exec, view, body, all_dims);
      }
    }
    constexpr int inner = has_layout<View, Kokkos::LayoutLeft> ? 0 : dims - 1;
    loop_along<Element, inner>(label, exec, view, body, all_dims);
  }
}

}  // namespace ostraka::detail

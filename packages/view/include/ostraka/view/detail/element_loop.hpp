// The kernel behind for_each and fill.
#pragma once

#include <algorithm>
#include <ostraka/kernels/detail/host_device.hpp>
#include <ostraka/kernels/detail/launch_kernel.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>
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

template <class Exec>
inline constexpr bool runs_on_host =
    Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

// What calls a user's function has a form for the host alone, since nvcc would warn of one that is
// not marked for devices.

template <class Function, bool OnHost>
struct AssignResult {
  Function function;

  template <class Element, class... Indices>
  requires OnHost void operator()(Element& element, Indices... indices) const {
    element = static_cast<Element>(function(indices...));
  }
  template <class Element, class... Indices>
  requires(!OnHost) KOKKOS_FUNCTION void operator()(Element& element, Indices... indices) const {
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

/// Loops over a piece in its memory order. Unlike a kernel's nest they are never merged, since the
/// body is told each index. A work item is a box of them: on a device, of one element.
template <class Element, class Layout, bool OnHost, class Body, int... Dims>
struct ElementLoops {
  static constexpr int dims = sizeof...(Dims);
  /// A loop this short is unrolled, since starting a vector loop would take longer than it.
  static constexpr int short_row = 5;
  static constexpr bool is_strided = std::is_same_v<Layout, Kokkos::LayoutStride>;
  static constexpr bool may_skip_units = dims > 2 && !is_strided;

  Body body;
  Element* data;
  IndexMap map;
  int order[dims];  ///< The dims, slowest first, but that those of one element lead.
  std::int64_t extents[dims];
  std::int64_t strides[dims];
  std::int64_t blocks[dims];
  std::int64_t items;

  struct Box {
    std::int64_t first[dims], lengths[dims], global[dims];
  };

  template <bool AnyOrder = is_strided>
  KOKKOS_FORCEINLINE_FUNCTION int dim_at(int level) const {
    if constexpr (AnyOrder) return order[level];
    return std::is_same_v<Layout, Kokkos::LayoutLeft> ? dims - 1 - level : level;
  }

  /// Returns the box's first element.
  KOKKOS_FORCEINLINE_FUNCTION Element* locate(std::int64_t item, Box& box) const {
    Element* corner = data;
    for (int level = dims - 1; level >= 0; --level) {
      const int d = dim_at(level);
      const std::int64_t block = OnHost ? blocks[d] : 1, boxes = (extents[d] + block - 1) / block;
      box.first[d] = item % boxes * block;
      box.lengths[d] = box.first[d] + block < extents[d] ? block : extents[d] - box.first[d];
      box.global[d] = map.global(d, box.first[d]);
      corner += box.first[d] * strides[d];
      item /= boxes;
    }
    return corner;
  }

  KOKKOS_FUNCTION void operator()(std::int64_t item) const requires(!OnHost) { visit(item, body); }

  void operator()(std::int64_t item) const requires OnHost {
    const Body own = body;  // No store to an element can change a copy, so it stays in registers.
    visit(item, own);
  }

  template <class Function>
  requires(!OnHost) KOKKOS_FUNCTION void visit(std::int64_t item, const Function& own) const {
    Box box{};
    Element* const element = locate(item, box);
    own(*element, std::int64_t{box.global[Dims]}...);
  }

  template <class Function>
  requires OnHost OSTRAKA_HOST_INLINE void visit(std::int64_t item, const Function& own) const {
    Box box{};
    Element* const corner = locate(item, box);
    const int inner = dim_at(dims - 1);
    if (!(map.consecutive(Dims) && ...)) {
      map.consecutive(inner) ? walk<0, 1, 0>(own, corner, box, box.global[Dims]...)
                             : walk<0, 0, 0>(own, corner, box, box.global[Dims]...);
    } else if (may_skip_units && extents[inner] == 1 &&
               extents[dim_at(std::max(dims - 2, 0))] == 1) {
      // In the layout's own order, each element would start several loops.
      walk<0, dims, 0, may_skip_units || is_strided>(own, corner, box, box.global[Dims]...);
    } else if (box.lengths[inner] <= short_row) {
      walk<0, dims, short_row>(own, corner, box, box.global[Dims]...);
    } else {
      walk<0, dims, 0>(own, corner, box, box.global[Dims]...);
    }
  }

  /// The fastest `Consecutive` loops have consecutive indices. The last has `Most` steps at most,
  /// unless that is 0. With `AnyOrder` they follow `order`, and not the layout.
  template <int Level, int Consecutive, int Most, bool AnyOrder = is_strided, class Function,
            class... Indices>
  OSTRAKA_HOST_INLINE void walk(const Function& own, Element* corner, const Box& box,
                                Indices... indices) const {
    if constexpr (Level == dims) {
      own(*corner, std::int64_t{indices}...);
    } else if constexpr (Level + 1 == dims && Consecutive > 0 && Most == 0) {
      const int d = dim_at<AnyOrder>(Level);
      const std::int64_t length = box.lengths[d], first = box.global[d];
      const std::int64_t stride = AnyOrder ? strides[d] : 1;
      // A loop of one vector runs at half speed if its code happens to span two cache lines.
#if !defined(__clang__) && !defined(__NVCC__)
#pragma GCC unroll 4
#endif
      for (std::int64_t i = 0; i < length; ++i)
        own(corner[i * stride], std::int64_t{Dims == d ? first + i : indices}...);
    } else {
      constexpr bool is_last = Level + 1 == dims, is_unrolled = is_last && Most > 0;
      const int d = dim_at<AnyOrder>(Level);
      const std::int64_t length = box.lengths[d], stride = is_last && !AnyOrder ? 1 : strides[d];
      for (std::int64_t i = 0; i < (is_unrolled ? Most : length); ++i) {
        const std::int64_t index =
            Level + Consecutive >= dims ? box.global[d] + i : map.global(d, box.first[d] + i);
        walk<Level + 1, Consecutive, Most, AnyOrder>(own, corner + i * stride, box,
                                                     (Dims == d ? index : indices)...);
        if (is_unrolled && i + 1 == length) break;
      }
    }
  }
};

template <class Element, bool OnHost, class Body>
struct ScalarLoop {
  Body body;
  Element* data;

  void operator()(std::int64_t /*item*/) const requires OnHost { body(*data); }
  KOKKOS_FUNCTION void operator()(std::int64_t /*item*/) const requires(!OnHost) { body(*data); }
};

/// The body is told the indices that `map` gives. The host gets about `host_items` work items.
template <class View, bool OnHost, class Body>
auto make_loops(const AnyShardedView& view, const IndexMap& map, std::int64_t host_items,
                const Body& body) {
  using Element = typename View::value_type;
  const Piece& piece = tensor_of(view).piece;
  auto loops = [&]<int... Dims>(std::integer_sequence<int, Dims...>) {
    return ElementLoops<Element, typename View::array_layout, OnHost, Body, Dims...>{
        body,
        reinterpret_cast<Element*>(piece.data),
        map,
        {piece.order[Dims]...},
        {piece.extents[Dims]...},
        {piece.strides[Dims]...},
        {},
        piece.elements() > 0 ? 1 : 0};
  }
  (std::make_integer_sequence<int, dims_of<View>>());
  for (int level = 0, units = 0; level < piece.dims; ++level) {
    if (piece.extents[loops.order[level]] == 1)
      std::rotate(loops.order + units++, loops.order + level, loops.order + level + 1);
  }
  std::int64_t room = OnHost ? piece.elements() / host_items : 1;
  for (int level = piece.dims - 1; level >= 0 && loops.items > 0; --level) {
    const int d = loops.dim_at(level);
    loops.blocks[d] = std::clamp<std::int64_t>(room, 1, piece.extents[d]);
    loops.items *= ceil_div(piece.extents[d], loops.blocks[d]);
    room /= piece.extents[d];
  }
  return loops;
}

template <class View, class Exec, class Body>
void launch_loops(const char* label, const Exec& exec, const AnyShardedView& view,
                  const IndexMap& map, const Body& body) {
  if (tensor_of(view).piece.elements() == 0) return;
  if constexpr (dims_of<View> == 0) {
    using Element = typename View::value_type;
    Kokkos::parallel_for(
        label, Range<Exec>(exec, 0, 1),
        ScalarLoop<Element, runs_on_host<Exec>, Body>{body, static_cast<Element*>(view.data())});
  } else {
    // A core wants long loops, and each thread several boxes.
    const auto loops = make_loops<View, runs_on_host<Exec>>(view, map, 8 * threads_of(exec), body);
    Kokkos::parallel_for(label, light_weight(Range<Exec>(exec, 0, loops.items)), loops);
  }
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
  launch_loops<View>(label, exec, view, view.index_map(), body);
}

}  // namespace ostraka::detail

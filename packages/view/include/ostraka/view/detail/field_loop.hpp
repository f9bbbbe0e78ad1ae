// One loop over the elements of several tensors that are cut alike.
#pragma once

#include <ostraka/view/detail/element_loop.hpp>
#include <ostraka/view/sharded_view.hpp>
#include <ostraka/view/terms.hpp>
#include <tuple>

namespace ostraka::detail {

/// Throws `ShardingError` unless all have one mesh and sharding, and any `P` comes from `terms`.
void require_alike(const char* call, std::initializer_list<const AnyShardedView*> views);

template <class Body, class Numbers, class Dims, class... Elements>
struct FieldArguments;

/// Finds the elements and the global index for which a local index stands.
template <class Body, std::size_t... K, int... Dims, class... Elements>
struct FieldArguments<Body, std::index_sequence<K...>, std::integer_sequence<int, Dims...>,
                      Elements...> {
  static constexpr int dims = sizeof...(Dims);
  static constexpr bool fits = takes_indices<Body, dims, Elements&...>;

  /// A trait, so that a body which does not fit meets the assertion first.
  using Call = std::invoke_result<const Body&, Elements&..., decltype(std::int64_t{Dims})...>;

  template <class... Views>
  explicit FieldArguments(const Body& function, const Views&... views)
      : body(function), map(std::get<0>(std::tie(views...)).index_map()), data{views.data()...} {
    const Piece* const pieces[] = {&tensor_of(views).piece...};
    for (std::size_t k = 0; k < sizeof...(K); ++k)
      std::copy_n(pieces[k]->strides.begin(), dims, strides[k]);
    for (int dim = 0; dim < dims && pieces[0]->elements() > 0; ++dim) {
      first[dim] = map.global(dim, 0);
      is_box = is_box && map.consecutive(dim);
    }
  }

  template <class Element, std::size_t Number, class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION Element& element(Indices... indices) const {
    return static_cast<Element*>(data[Number])[(0 + ... + (indices * strides[Number][Dims]))];
  }
  template <int Dim>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t global(std::int64_t index) const {
    return is_box ? first[Dim] + index : map.global(Dim, index);
  }

  template <class... Indices>
  OSTRAKA_HOST_INLINE decltype(auto) on_host(Indices... indices) const {
    return body(element<Elements, K>(indices...)..., global<Dims>(indices)...);
  }
  template <class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION decltype(auto) on_device(Indices... indices) const {
    return body(element<Elements, K>(indices...)..., global<Dims>(indices)...);
  }

  Body body;
  IndexMap map;
  void* data[sizeof...(K)];
  std::int64_t strides[sizeof...(K)][dims + 1] = {};
  std::int64_t first[dims + 1] = {};
  bool is_box = true;
};

template <class View>
using ViewOf = decltype(std::declval<const View&>().local());

/// Checks the tensors, and finishes the requests that the loop would race with.
template <class Exec, class Body, class First, class... Others>
auto field_arguments(const char* call, const Exec& exec, bool may_write, const Body& body,
                     const First& first, const Others&... others) {
  constexpr int dims = dims_of<ViewOf<First>>;
  static_assert(((dims_of<ViewOf<Others>> == dims) && ...), "the Views must have one rank");
  static_assert(
      (Kokkos::SpaceAccessibility<Exec, typename ViewOf<First>::memory_space>::accessible && ... &&
       Kokkos::SpaceAccessibility<Exec, typename ViewOf<Others>::memory_space>::accessible),
      "this execution space cannot reach the Views' memory");
  require_alike(call, {&first, &others...});
  const auto finish = [&]<class View>(const View& view) {
    const bool writes = may_write && !std::is_const_v<typename ViewOf<View>::value_type>;
    finish_requests(default_instance(exec), view, writes ? Access::write : Access::read);
  };
  (finish(first), ..., finish(others));
  using Arguments =
      FieldArguments<Body, std::index_sequence_for<First, Others...>,
                     std::make_integer_sequence<int, dims>, typename ViewOf<First>::value_type,
                     typename ViewOf<Others>::value_type...>;
  static_assert(Arguments::fits,
                "the function must take an element of each View, then one index for each dim");
  return Arguments(body, first, others...);
}

template <class Arguments, bool OnHost>
struct CallWithFields {
  Arguments arguments;

  template <class Element, class... Indices>
  requires OnHost OSTRAKA_HOST_INLINE void operator()(Element& /*first*/,
                                                      Indices... indices) const {
    arguments.on_host(indices...);
  }
  template <class Element, class... Indices>
  requires(!OnHost) KOKKOS_FUNCTION void operator()(Element& /*first*/, Indices... indices) const {
    arguments.on_device(indices...);
  }
};

/// Calls `use(last, others...)`.
template <class Use, class... Arguments>
decltype(auto) with_last_first(const Use& use, const Arguments&... arguments) {
  const auto all = std::tie(arguments...);
  return [&]<std::size_t... K>(std::index_sequence<K...>)->decltype(auto) {
    return use(std::get<sizeof...(K)>(all), std::get<K>(all)...);
  }
  (std::make_index_sequence<sizeof...(Arguments) - 1>());
}

}  // namespace ostraka::detail

// A pass as a Kokkos kernel. An `Element` is made from the formula's context. Its `load` reads the
// operands, and its `of` gives the formula's `Value` for those. Each has its own kernels, since in
// a shared one the slowest would set the registers of all.
#pragma once

#include <ostraka/sharding/detail/arithmetic.hpp>

#include "device_elements.hpp"

namespace ostraka::detail {

template <class Element>
struct MapKernel {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    for_each_loaded<Element>(pass, {{}, 0, pass.kept, thread, threads, pass.results},
                             [&](std::int64_t place, const typename Element::Loaded& loaded) {
                               store_element(pass.tensors[result_tensor], pass.blend, place,
                                             element.of(loaded));
                             });
  }

  Element element;
  DevicePass pass;
  std::int64_t threads;
};

/// An item is one part of one result's terms. Parts, and the lanes of each, take turns along the
/// terms, so neighbouring threads read neighbouring elements.
template <class Element>
struct FoldingKernel {
  using Value = typename Element::Value;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Lanes<Value> lanes(team, pass.lanes);
    lanes.for_each_item(pass.results * pass.parts, [&](std::int64_t item) {
      const std::int64_t part = pass.parts == 1 && item < pass.results ? 0 : item / pass.results;
      const Offsets origin = offsets_of(pass.walk, {}, item - part * pass.results, 0, pass.kept);
      const bool is_real = part < pass.parts;
      const Value total = lanes.total(
          pass.op, fold(origin, is_real ? part * pass.lanes + lanes.own() : pass.terms));
      if (!is_real || lanes.own() > 0) return;
      store_element(pass.tensors[result_tensor], pass.blend,
                    origin[result_tensor] + part * pass.results, total);
    });
  }

  KOKKOS_FUNCTION Value fold(const Offsets& origin, std::int64_t term) const {
    ThreadTotal<Value> own(pass.op);
    for_each_loaded<Element>(
        pass, {origin, pass.kept, pass.walk.size, term, pass.parts * pass.lanes, pass.terms},
        [&](std::int64_t /*place*/, const typename Element::Loaded& loaded) {
          own.add(element.of(loaded));
        });
    return own.total();
  }

  Element element;
  DevicePass pass;
};

template <class Element, bool MayFold>
[[gnu::cold]] void launch_pass(const void* context, const Kokkos::DefaultExecutionSpace& exec,
                               const DevicePass& pass) {
  if constexpr (MayFold) {
    if (pass.kept < pass.walk.size) {
      return launch_kernel("ostraka::fold", lane_teams(exec, pass),
                           FoldingKernel<Element>{Element(context), pass});
    }
  }
  // Whole warps, so that all of a thread's loads are aligned alike.
  const std::int64_t threads =
      ceil_div(pass.results, Element::in_flight * device_warp_size) * device_warp_size;
  launch_kernel("ostraka::map", Range<Kokkos::DefaultExecutionSpace>(exec, 0, threads),
                MapKernel<Element>{Element(context), pass, threads});
}

}  // namespace ostraka::detail

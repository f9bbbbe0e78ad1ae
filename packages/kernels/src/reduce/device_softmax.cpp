#include "device_softmax.hpp"

#include "kernels/map/formulas/all.hpp"
#include "map/device_elements.hpp"
#include "map/device_pass.hpp"

namespace ostraka::detail {

/// Lanes go over their row two or three times, and all but the first find it in the cache.
template <class T, bool Backward>
struct SoftmaxRows {
  static constexpr int in_flight = 4;
  /// Going backward, x is the result's gradient and y the result.
  struct Loaded {
    T x, y;
  };

  static KOKKOS_FUNCTION Loaded load(const DevicePass& pass, const Offsets& offsets) {
    return {load_element<T>(pass.tensors[1], offsets[1]),
            Backward ? load_element<T>(pass.tensors[2], offsets[2]) : T(0)};
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Lanes<T> lanes(team, pass.lanes);
    lanes.for_each_item(pass.results, [&](std::int64_t row) {
      const bool is_real = row < pass.results;
      const Offsets origin = offsets_of(pass.walk, {}, is_real ? row : 0, 0, pass.kept);
      run(lanes,
          {origin, pass.kept, pass.walk.size, lanes.own(), pass.lanes, is_real ? pass.terms : 0});
    });
  }

  KOKKOS_FUNCTION void run(const Lanes<T>& lanes, const ThreadSteps& row) const {
    using namespace formulas;
    if constexpr (Backward) {
      const T total = fold(lanes, row, ReduceOp::sum,
                           [&](Loaded at) { return logarithm ? at.x : at.x * at.y; });
      write(row, [&](Loaded at) {
        return logarithm ? LogSoftmaxBackward::of(at.x, at.y, total)
                         : SoftmaxBackward::of(at.x, at.y, total);
      });
    } else {
      const T peak = fold(lanes, row, ReduceOp::max, [](Loaded at) { return at.x; });
      const T total =
          fold(lanes, row, ReduceOp::sum, [&](Loaded at) { return Weight::of(at.x, peak); });
      const T log_total = logarithm ? Log::of(total) : T(0);
      write(row, [&](Loaded at) {
        return logarithm ? LogSoftmax::of(at.x, peak, log_total) : Softmax::of(at.x, peak, total);
      });
    }
  }

  template <class Term>
  KOKKOS_FUNCTION T fold(const Lanes<T>& lanes, const ThreadSteps& row, ReduceOp op,
                         const Term& term) const {
    T total = identity<T>(op);
    for_each_loaded<SoftmaxRows>(pass, row, [&](std::int64_t /*place*/, Loaded at) {
      total = combine_by(op, total, term(at));
    });
    return lanes.total(op, total);
  }

  template <class Value>
  KOKKOS_FUNCTION void write(const ThreadSteps& row, const Value& value) const {
    for_each_loaded<SoftmaxRows>(pass, row, [&](std::int64_t place, Loaded at) {
      store_element(pass.tensors[result_tensor], pass.blend, place, value(at));
    });
  }

  DevicePass pass;
  bool logarithm;
};

bool try_device_softmax(const Launcher& launcher, SoftmaxKind kind, Pass& pass, Loop row) {
  // A lane adds its terms one after the other, so it must not have many.
  constexpr std::int64_t most_terms = 1024, few_terms = 64, many_threads = 1 << 15;
  const bool is_fastest = row.remoteness(1) < pass.nest[0].remoteness(1);
  const int lanes = is_fastest ? lanes_along(row) : 1;
  const std::int64_t terms = row.extent / lanes;
  if (terms > (pass.nest.steps() * lanes < many_threads ? few_terms : most_terms)) return false;

  pass.nest.add(row).role = LoopRole::k;
  DevicePass device = make_device_pass(pass, 1);
  device.lanes = lanes;
  const Teams teams = lane_teams(launcher.device(), device);
  with_type_of<kinds::floats>(pass.formula->types[result_tensor], [&]<class T>(TypeTag<T>) {
    constexpr const char* label = "ostraka::soft";
    kind.backward ? launch_kernel(label, teams, SoftmaxRows<T, true>{device, kind.logarithm})
                  : launch_kernel(label, teams, SoftmaxRows<T, false>{device, kind.logarithm});
  });
  return true;
}

}  // namespace ostraka::detail

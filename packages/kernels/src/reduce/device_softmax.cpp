#include "device_softmax.hpp"

#include "kernels/map/formulas/all.hpp"
#include "map/device_elements.hpp"
#include "map/device_pass.hpp"

namespace ostraka::detail {

/// Going backward, x is the result's gradient and y the result.
template <class T, bool Backward>
struct SoftmaxOperands {
  static constexpr int in_flight = 4;
  struct Loaded {
    T x, y;
  };

  static KOKKOS_FUNCTION Loaded load(const DevicePass& pass, const Offsets& offsets) {
    return {load_element<T>(pass.tensors[1], offsets[1]),
            Backward ? load_element<T>(pass.tensors[2], offsets[2]) : T(0)};
  }
};

/// A lane's share of a row, read anew for each visit. All but the first find it in the cache.
template <class Operands>
struct LongShare {
  static constexpr bool keeps_changes = false;

  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void visit(const Use& use) {
    for_each_loaded<Operands>(pass, steps, use);
  }

  const DevicePass& pass;
  const ThreadSteps& steps;
};

inline constexpr int most_held_terms = 16;

/// The same in registers.
template <class Operands>
struct HeldShare {
  static constexpr bool keeps_changes = true;

  KOKKOS_FORCEINLINE_FUNCTION HeldShare(const DevicePass& pass, const ThreadSteps& steps) {
    Offsets next = steps.origin, stride;
    next.add(pass.walk.strides[steps.first_loop], steps.first);
    stride.add(pass.walk.strides[steps.first_loop], steps.stride);
    first_place = next[result_tensor];
    place_stride = stride[result_tensor];
    count = int(steps.end - steps.first + steps.stride - 1) / int(steps.stride);
    OSTRAKA_UNROLL
    for (int k = 0; k < most_held_terms; ++k, next.add(stride, 1)) {
      if (k < count) held[k] = Operands::load(pass, next);
    }
  }

  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void visit(const Use& use) {
    OSTRAKA_UNROLL
    for (int k = 0; k < most_held_terms; ++k) {
      if (k < count) use(first_place + k * place_stride, held[k]);
    }
  }

  std::int64_t first_place, place_stride;
  int count;
  typename Operands::Loaded held[most_held_terms] = {};
};

template <class T, bool Backward, template <class> class ShareOf>
struct SoftmaxRows {
  using Share = ShareOf<SoftmaxOperands<T, Backward>>;
  using Loaded = typename SoftmaxOperands<T, Backward>::Loaded;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Lanes<T> lanes(team, pass.lanes);
    lanes.for_each_row(pass, [&](const ThreadSteps& steps, bool /*is_real*/) {
      Share share{pass, steps};
      run(lanes, share);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void run(const Lanes<T>& lanes, Share& share) const {
    using namespace formulas;
    if constexpr (Backward) {
      const T total = fold<ReduceOp::sum>(
          lanes, share, [&](const Loaded& at) { return logarithm ? at.x : at.x * at.y; });
      write(share, [&](const Loaded& at) {
        return logarithm ? LogSoftmaxBackward::of(at.x, at.y, total)
                         : SoftmaxBackward::of(at.x, at.y, total);
      });
    } else {
      const T peak = fold<ReduceOp::max>(lanes, share, [](const Loaded& at) { return at.x; });
      const T total = fold<ReduceOp::sum>(
          lanes, share, [&](Loaded& at) { return at.y = Weight::of(at.x, peak); });
      const T log_total = logarithm ? Log::of(total) : T(0);
      write(share, [&](const Loaded& at) {
        if (logarithm) return LogSoftmax::of(at.x, peak, log_total);
        return Share::keeps_changes ? at.y / total : Softmax::of(at.x, peak, total);
      });
    }
  }

  template <ReduceOp Op, class Term>
  static KOKKOS_FORCEINLINE_FUNCTION T fold(const Lanes<T>& lanes, Share& share, const Term& term) {
    T total = identity<T>(Op);
    share.visit([&](std::int64_t /*place*/, Loaded& at) { total = combine<Op>(total, term(at)); });
    return lanes.total(Op, total);
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void write(Share& share, const Value& value) const {
    share.visit([&](std::int64_t place, const Loaded& at) {
      store_element(pass.tensors[result_tensor], pass.blend, place, value(at));
    });
  }

  DevicePass pass;
  bool logarithm;
};

namespace {

template <template <class> class Share>
void launch_softmax(const Launcher& launcher, SoftmaxKind kind, ElementType type,
                    const DevicePass& pass) {
  const auto launch = [&](const auto& kernel) {
    launch_kernel("ostraka::soft", lane_teams(launcher.device(), pass), kernel);
  };
  with_type_of<kinds::floats>(type, [&]<class T>(TypeTag<T>) {
    kind.backward ? launch(SoftmaxRows<T, true, Share>{pass, kind.logarithm})
                  : launch(SoftmaxRows<T, false, Share>{pass, kind.logarithm});
  });
}

}  // namespace

bool try_device_softmax(const Launcher& launcher, SoftmaxKind kind, Pass& pass, Loop row) {
  // A lane adds its terms one after the other, so it must not have many.
  constexpr std::int64_t most_terms = 1024, few_terms = 64, many_threads = 1 << 15;
  const bool is_fastest = row.remoteness(1) < pass.nest[0].remoteness(1);
  const int lanes = is_fastest ? lanes_along(row) : 1;
  const std::int64_t terms = ceil_div(row.extent, lanes);
  if (terms > (pass.nest.steps() * lanes < many_threads ? few_terms : most_terms)) return false;

  pass.nest.add(row).role = LoopRole::k;
  DevicePass device = make_device_pass(pass, 1);
  device.lanes = lanes;
  const auto launch =
      terms <= most_held_terms ? launch_softmax<HeldShare> : launch_softmax<LongShare>;
  launch(launcher, kind, pass.formula->types[result_tensor], device);
  return true;
}

}  // namespace ostraka::detail

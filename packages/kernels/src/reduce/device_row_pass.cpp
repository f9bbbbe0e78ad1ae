#include "device_row_pass.hpp"

#include "map/device_elements.hpp"
#include "map/device_pass.hpp"

namespace ostraka::detail {

template <class Program, class T>
struct RowOperands {
  using Loaded = row_programs::Element<T>;
  static constexpr int in_flight = 4;

  static KOKKOS_FUNCTION Loaded load(const DevicePass& pass, const Offsets& offsets) {
    return {load_element<T>(pass.tensors[1], offsets[1]),
            Program::operands > 1 ? load_element<T>(pass.tensors[2], offsets[2]) : T(0),
            Program::operands > 2 ? load_element<T>(pass.tensors[3], offsets[3]) : T(0)};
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

/// The same in registers, for a row of one loop.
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

template <class Program, class T, template <class> class ShareOf>
struct RowProgramKernel {
  using Share = ShareOf<RowOperands<Program, T>>;
  using Loaded = row_programs::Element<T>;
  static constexpr bool keeps_terms = Program::scales_terms && Share::keeps_changes;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Lanes<T> lanes(team, pass.lanes);
    lanes.for_each_item(pass.results, [&](std::int64_t row) {
      const bool is_real = row < pass.results;
      const ThreadSteps steps{offsets_of(pass.walk, {}, is_real ? row : 0, 0, pass.kept),
                              pass.kept,
                              pass.walk.size,
                              lanes.own(),
                              pass.lanes,
                              is_real ? pass.terms : 0};
      Share share{pass, steps};
      row_programs::Facts<T> facts{T(pass.terms), eps};
      fold_from<0>(lanes, share, facts);
      write(share, facts, steps.origin[result_tensor], is_real && lanes.own() == 0);
    });
  }

  template <int Fold>
  KOKKOS_FORCEINLINE_FUNCTION void fold_from(const Lanes<T>& lanes, Share& share,
                                             row_programs::Facts<T>& facts) const {
    constexpr ReduceOp op = Program::template op<Fold>;
    if ((skipped_folds >> Fold & 1U) == 0) {
      ThreadTotal<T> own(op);
      share.visit([&](std::int64_t /*place*/, Loaded& at) {
        const T term = Program::template term<Fold>(at, facts);
        if (keeps_terms) at.z = term;
        own.add(term);
      });
      facts.found[Fold] = Program::template fact<Fold>(lanes.total(op, own.total()), facts);
    }
    if constexpr (Fold + 1 < Program::folds) fold_from<Fold + 1>(lanes, share, facts);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write([[maybe_unused]] Share& share,
                                         const row_programs::Facts<T>& facts,
                                         [[maybe_unused]] std::int64_t row_place,
                                         [[maybe_unused]] bool leads_row) const {
    const PassTensor& result = pass.tensors[result_tensor];
    if constexpr (Program::writes_row) {
      share.visit([&](std::int64_t place, const Loaded& at) {
        store_element(
            result, pass.blend, place,
            keeps_terms ? at.z * facts.found[Program::folds - 1] : Program::value(at, facts));
      });
    } else if (leads_row) {
      store_element(result, pass.blend, row_place, Program::summary(facts));
    }
  }

  DevicePass pass;
  T eps;
  unsigned skipped_folds;
};

namespace {

template <class Program, class T>
void launch_rows(const Kokkos::DefaultExecutionSpace& exec, const RowPass& rows,
                 const DevicePass& pass) {
  // Three operands would take too many registers.
  if constexpr (Program::operands < 3) {
    if (pass.terms <= most_held_terms * pass.lanes && pass.walk.size <= pass.kept + 1) {
      return launch_kernel(
          "ostraka::row", lane_teams(exec, pass),
          RowProgramKernel<Program, T, HeldShare>{pass, T(rows.eps), rows.skipped_folds});
    }
  }
  launch_kernel("ostraka::row", lane_teams(exec, pass),
                RowProgramKernel<Program, T, LongShare>{pass, T(rows.eps), rows.skipped_folds});
}

}  // namespace

bool run_device_row_pass(const Launcher& launcher, const RowPass& rows, Pass& pass) {
  const Loop& fastest = pass.nest.at(0);
  const int lanes = fastest.role == LoopRole::k && fastest.extent > 0 ? lanes_along(fastest) : 1;
  DevicePass device = make_device_pass(pass, 1);
  device.lanes = lanes;
  // A lane adds its terms one after the other, so it should not have many.
  constexpr std::int64_t most_terms = 1024, few_terms = 64, many_threads = 1 << 15;
  const std::int64_t limit = device.results * lanes < many_threads ? few_terms : most_terms;
  if (rows.may_decline && device.terms > limit * lanes) return false;
  row_programs::with_program(rows.program, pass.formula->types[1],
                             [&]<class P, class T>(TypeTag<P>, TypeTag<T>) {
                               launch_rows<P, T>(launcher.device(), rows, device);
                             });
  return true;
}

}  // namespace ostraka::detail

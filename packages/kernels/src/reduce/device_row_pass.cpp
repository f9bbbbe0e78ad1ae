#include "device_row_pass.hpp"

#include "map/device_elements.hpp"
#include "map/device_pass.hpp"

namespace ostraka::detail {

template <class Program, class T>
struct RowProgramKernel {
  using Loaded = row_programs::Element<T>;
  static constexpr int in_flight = 4;
  /// Two levels of totals keep the rounding of a long sum small.
  static constexpr int terms_in_block = 64;

  static KOKKOS_FUNCTION Loaded load(const DevicePass& pass, const Offsets& offsets) {
    return {load_element<T>(pass.tensors[1], offsets[1]),
            Program::operands > 1 ? load_element<T>(pass.tensors[2], offsets[2]) : T(0),
            Program::operands > 2 ? load_element<T>(pass.tensors[3], offsets[3]) : T(0)};
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Lanes<T> lanes(team, pass.lanes);
    lanes.for_each_row(pass, [&](const ThreadSteps& steps, bool is_real) {
      row_programs::Facts<T> facts{T(pass.terms), eps};
      fold_from<0>(lanes, steps, facts);
      write(steps, facts, is_real && lanes.own() == 0);
    });
  }

  template <int Fold>
  KOKKOS_FORCEINLINE_FUNCTION void fold_from(const Lanes<T>& lanes, const ThreadSteps& steps,
                                             row_programs::Facts<T>& facts) const {
    constexpr ReduceOp op = Program::template op<Fold>;
    if ((skipped_folds >> Fold & 1U) == 0) {
      const std::int64_t block = terms_in_block * steps.stride;
      T all = identity<T>(op);
      for (ThreadSteps part = steps; part.first < steps.end; part.first += block) {
        part.end = part.first + block < steps.end ? part.first + block : steps.end;
        T some = identity<T>(op);
        for_each_loaded<RowProgramKernel>(
            pass, part, [&](std::int64_t /*place*/, const Loaded& at) {
              some = combine<op>(some, Program::template term<Fold>(at, facts));
            });
        all = combine<op>(all, some);
      }
      facts.found[Fold] = Program::template fact<Fold>(lanes.total(op, all), facts);
    }
    if constexpr (Fold + 1 < Program::folds) fold_from<Fold + 1>(lanes, steps, facts);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(const ThreadSteps& steps,
                                         const row_programs::Facts<T>& facts,
                                         [[maybe_unused]] bool leads_row) const {
    const PassTensor& result = pass.tensors[result_tensor];
    if constexpr (Program::writes_row) {
      for_each_loaded<RowProgramKernel>(pass, steps, [&](std::int64_t place, const Loaded& at) {
        store_element(result, pass.blend, place, Program::value(at, facts));
      });
    } else if (leads_row) {
      store_element(result, pass.blend, steps.origin[result_tensor], Program::summary(facts));
    }
  }

  DevicePass pass;
  T eps;
  unsigned skipped_folds;
};

void run_device_row_pass(const Launcher& launcher, const RowPass& rows, Pass& pass) {
  const Loop& fastest = pass.nest.at(0);
  const int lanes = fastest.role == LoopRole::k && fastest.extent > 0 ? lanes_along(fastest) : 1;
  DevicePass device = make_device_pass(pass, 1);
  device.lanes = lanes;
  row_programs::with_program(
      rows.program, pass.formula->types[1], [&]<class P, class T>(TypeTag<P>, TypeTag<T>) {
        launch_kernel("ostraka::row", lane_teams(launcher.device(), device),
                      RowProgramKernel<P, T>{device, T(rows.eps), rows.skipped_folds});
      });
}

}  // namespace ostraka::detail

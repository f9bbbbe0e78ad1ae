// Moves that one would otherwise write in MPI by hand.
#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace {

struct MpiWorkload {
  std::string name;
  MoveForm form;
  double speed_over_mpi;          ///< For tensors from the constructor.
  double wrapped_speed_over_mpi;  ///< For the same memory as wrapped Views.
  double time_over_floor;         ///< For `NodeShared` Views.
  int calls = 1;
};

const MpiWorkload mpi_workloads[] = {{"slab", {{4096, 4096}, "S(0)", "S(1)"}, 2, 1.5, 1.4},
                                     {"uneven", {{4099, 4093}, "S(0)", "S(1)"}, 2, 1.5, 1.4},
                                     {"pencil", {{256, 256, 256}, "S(0)", "S(2)"}, 2, 1.5, 1.5},
                                     {"gather0", {{4096, 4096}, "S(0)", "R"}, 1, 1, 1.2},
                                     {"gather1", {{4096, 4096}, "S(1)", "R"}, 2, 1.5, 1.2},
                                     {"scatter-sum", {{4096, 4096}, "P", "S(0)"}, 1.7, 1.4, 2},
                                     {"allreduce", {{4096, 4096}, "P", "R"}, 1.7, 1.3, 2},
                                     {"mid", {{512, 512}, "S(0)", "S(1)"}, 1.5, 1.2, 1.5, 50}};

/// Once a prototype ring has beaten MPI on the slab, the later rows get no easier target.
bool cores_share_cache(const std::string& row, const Race& race) {
  static bool shown_by_slab = false;
  const bool ring_wins = race.best("ring").seconds < race.best("mpi").seconds;
  if (row == "slab") shown_by_slab = ring_wins;
  return ring_wins || shown_by_slab;
}

void run_against_mpi(const MpiWorkload& workload, const Meshes& meshes) {
  const Ends ordinary = allocate(meshes.node, workload.form);
  const Ends shared = allocate(meshes.node, workload.form, true);
  const MatrixMove move = as_matrix(ordinary);
  const Check check = numbering_check(move), shared_check = numbering_check(as_matrix(shared));
  check.prepare();
  shared_check.prepare();

  Race race(workload.calls);
  add_persistent(race, "ostraka-ordinary", check, ordinary);
  add_persistent(race, "ostraka-wrapped", check, ordinary.on(meshes.node));
  add_persistent(race, "ostraka-node-shared", shared_check, shared);
  add_persistent(race, "ostraka-mpi-only", check, ordinary.on(meshes.mpi_only));
  add_hand_written_mpi(race, check, move);
  add_prototype_rings(race, check, move);
  add_copy_floor(race, move.output, move.out().box.size());
  race.run();

  const std::string& row = workload.name;
  const Timing mpi = race.best("mpi"), floor = race.best("floor");
  const Target target =
      cores_share_cache(row, race) ? faster(workload.wrapped_speed_over_mpi) : within(1.1);
  // Only the rows that aim for twice MPI's speed are bound by a copy.
  const Timing streamed = race.best("streamed-copy");
  const Timing copy = streamed.seconds < floor.seconds ? streamed : floor;
  judge(row, race.best("ostraka-ordinary"), mpi, faster(workload.speed_over_mpi),
        workload.speed_over_mpi == 2 ? copy : Timing());
  judge(row, race.best("ostraka-wrapped"), mpi, target, floor);
  judge(row, race.best("ostraka-node-shared"), floor, within(workload.time_over_floor));
  judge(row, race.best("ostraka-mpi-only"), mpi, within(1.1), floor);
  print_peers(row, race);
}

void run_tiny(const std::string& row, const Meshes& meshes) {
  const Ends ends = allocate(meshes.node, {{16, 16}, "S(0)", "S(1)"});
  const Check check = numbering_check(as_matrix(ends));
  check.prepare();

  Race race(5000);
  add_persistent(race, "ostraka-persistent", check, ends);
  race.add("ostraka-one-shot", check,
           [&, exec = Exec()] { ostraka::redistribute(exec, ends.source, ends.target); });
  add_persistent(race, "ostraka-mpi-only", check, ends.on(meshes.mpi_only));
  add_hand_written_mpi(race, check, as_matrix(ends));
  race.run();

  judge(row, race.best("ostraka-persistent"), race.best("mpi"), within(1.5));
  judge(row, race.best("ostraka-one-shot"), race.best("mpi"), within(3));
  judge(row, race.best("ostraka-mpi-only"), race.best("mpi"), {Target::Kind::none});
  print_peers(row, race);
}

void run_fields(const std::string& row, const Meshes& meshes) {
  constexpr Index n = 64;
  std::vector<ostraka::AnyShardedView> sources, targets;
  std::vector<MatrixMove> moves;
  std::vector<Check> checks;
  for (int field = 0; field < 6; ++field) {
    const Ends ends = allocate(meshes.mpi_only, {{n, n, n}, "S(0)", "S(2)"});
    sources.push_back(ends.source);
    targets.push_back(ends.target);
    moves.push_back(as_matrix(ends));
    checks.push_back(numbering_check(moves.back(), field * n * n * n));
  }
  const Check check{[&] {
                      for (const Check& one : checks) one.prepare();
                    },
                    [&] {
                      return std::all_of(checks.begin(), checks.end(),
                                         [](const Check& one) { return one.correct(); });
                    }};
  check.prepare();

  Race race(10);
  const ostraka::Redistribution move(sources.front(), targets.front());
  race.add("ostraka-mpi-only", check, [&, exec = Exec()] { move(exec, sources, targets); });
  add_packed_fields(race, check, moves);
  race.run();

  judge(row, race.best("ostraka"), race.best("mpi"), within(1.1));
  print_peers(row, race);
}

}  // namespace

std::vector<Row> mpi_rows() {
  std::vector<Row> rows;
  for (const MpiWorkload& workload : mpi_workloads) {
    rows.push_back({workload.name, [&workload](const std::string&, const Meshes& meshes) {
                      run_against_mpi(workload, meshes);
                    }});
  }
  rows.push_back({"tiny", run_tiny});
  rows.push_back({"fields", run_fields});
  return rows;
}

}  // namespace bench

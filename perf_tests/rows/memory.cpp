// The slab at ten times the elements: the time grows in step, and the extra memory not at all.
#include "harness/process_memory.hpp"
#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace {

void run_memory(const std::string& row, const Meshes& meshes) {
  const Ends large = allocate(meshes.node, {{40960, 4096}, "S(0)", "S(1)"});
  const Ends large_over_mpi = large.on(meshes.mpi_only);
  const MatrixMove move = as_matrix(large);
  const Check check = numbering_check(move);
  check.prepare();
  for (const Ends& ends : {large, large_over_mpi}) ostraka::redistribute(ends.source, ends.target);
  const Index pieces = (move.in().box.size() + move.out().box.size()) * Index{sizeof(double)};
  const auto allowed = static_cast<double>(pieces + meshes.node.settings().workspace_bytes);
  judge_peak_memory(row, peak_bytes_of_any_rank() / mebibyte, allowed / mebibyte + 64);

  const Ends slab = allocate(meshes.node, {{4096, 4096}, "S(0)", "S(1)"});
  const Check slab_check = numbering_check(as_matrix(slab));
  slab_check.prepare();
  Race race;
  add_persistent(race, "ostraka-ordinary", check, large);
  add_persistent(race, "ostraka-mpi-only", check, large_over_mpi);
  add_persistent(race, "slab-ordinary", slab_check, slab);
  add_persistent(race, "slab-mpi-only", slab_check, slab.on(meshes.mpi_only));
  race.run();

  judge(row, race.best("ostraka-ordinary"), race.best("slab-ordinary"), within(12));
  judge(row, race.best("ostraka-mpi-only"), race.best("slab-mpi-only"), within(12));
  print_peers(row, race);
}

}  // namespace

std::vector<Row> memory_rows() { return {{"memory", run_memory}}; }

}  // namespace bench

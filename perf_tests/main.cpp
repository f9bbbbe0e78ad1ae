// mpirun -n 2 --bind-to core ostraka_bench [ROW...]
// OSTRAKA_BENCH_ROWS names rows too. A missed target is printed; only a wrong result is a failure.
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <ostraka/view/scope_guard.hpp>
#include <set>
#include <sstream>

#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace {

std::vector<Row> all_rows() {
  std::vector<Row> rows;
  // The memory row reads the process's peak, so it comes first.
  for (const auto group :
       {memory_rows, mpi_rows, library_rows, planning_rows, local_einsum_rows, gemm_rows,
        operation_rows, sweep_rows, for_each_rows, dispatch_rows, moe_layer_rows, halo_rows,
        training_rows, model_rows, simulation_rows, file_io_rows, thread_rows}) {
    for (const Row& row : group()) rows.push_back(row);
  }
  return rows;
}

std::vector<Row> chosen_rows(int argc, char** argv) {
  const char* listed = std::getenv("OSTRAKA_BENCH_ROWS");
  std::istringstream words(listed != nullptr ? listed : "");
  std::set<std::string> names(argv + 1, argv + argc);
  names.insert(std::istream_iterator<std::string>(words), {});
  if (names.empty()) return all_rows();

  std::vector<Row> rows;
  std::string known;
  for (const Row& row : all_rows()) {
    if (names.erase(row.name) != 0) rows.push_back(row);
    known.append(" ").append(row.name);
  }
  if (!names.empty()) throw std::runtime_error("no row '" + *names.begin() + "' among" + known);
  return rows;
}

void run(int argc, char** argv) {
  const std::vector<Row> rows = chosen_rows(argc, argv);
  const Meshes meshes = make_meshes();
  if (const int ranks = meshes.node.size(); ranks > 2 && ranks != 4) {
    throw std::runtime_error("run on 2 ranks, on 1 for 'threads', or on 4 for 'gpt2-memory'");
  }
  print_heading();
  std::string skipped;
  for (const Row& row : rows) {
    if (row.ranks == meshes.node.size()) {
      row.run(row.name, meshes);
    } else {
      skipped.append(" ").append(row.name);
    }
  }
  if (!skipped.empty()) print_note("not for this number of ranks:" + skipped);
  print_summary();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  // The guard would ask for thread support, which slows small MPI messages and so the peers.
  MPI_Init(&argc, &argv);
  try {
    const ostraka::ScopeGuard guard(argc, argv);
    bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ostraka_bench: " << error.what() << std::endl;
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}

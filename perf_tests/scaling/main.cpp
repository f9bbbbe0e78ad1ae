// mpirun -n RANKS ostraka_scaling strong|weak N FOLDER
// Times each workload on N^2 elements, in all or for each rank, and writes one JSON file.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <ostraka/view/scope_guard.hpp>

#include "harness/report.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

struct Run {
  std::string mode;
  long long size = 0;
  int ranks = 0;
};

void write_json(std::ostream& out, const Run& run, const std::vector<Measured>& rows) {
  out << R"({"mode": ")" << run.mode << R"(", "size": )" << run.size << R"(, "ranks": )"
      << run.ranks << R"(, "rows": [)";
  for (const Measured& row : rows) {
    out << (&row == rows.data() ? "\n" : ",\n") << R"(  {"name": ")" << row.name
        << R"(", "elements": )" << row.elements << R"(, "seconds": {"ostraka": )"
        << row.ours.seconds;
    if (!row.peer.name.empty()) out << ", \"" << row.peer.name << "\": " << row.peer.seconds;
    out << "}}";
  }
  out << "]}\n";
}

void run_scaling(int argc, char** argv) {
  Run run{argc == 4 ? argv[1] : "", argc == 4 ? std::atoll(argv[2]) : 0};
  if ((run.mode != "strong" && run.mode != "weak") || run.size < 1 || run.size > 1 << 24) {
    throw std::runtime_error("the arguments are strong|weak N FOLDER, with N from 1 to 2^24");
  }
  MPI_Comm_size(MPI_COMM_WORLD, &run.ranks);
  const std::filesystem::path folder = argv[3];
  if (world_rank() == 0) std::filesystem::create_directories(folder);

  const auto elements = static_cast<double>(run.size * run.size);
  const std::vector<Measured> rows =
      measure_workloads(run.mode == "weak" ? elements * run.ranks : elements);
  print_heading();
  for (const Measured& row : rows) judge(row.name, row.ours, row.peer, {});
  if (world_rank() != 0) return;

  const std::filesystem::path path = folder / (run.mode + "-" + std::to_string(run.size) + "-np" +
                                               std::to_string(run.ranks) + ".json");
  std::ofstream file(path);
  write_json(file, run, rows);
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  // The guard would ask for thread support, which slows small MPI messages and so the peers.
  MPI_Init(&argc, &argv);
  try {
    const ostraka::ScopeGuard guard(argc, argv);
    bench::run_scaling(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ostraka_scaling: " << error.what() << std::endl;
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}

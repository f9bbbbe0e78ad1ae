#include "peers/python.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace bench {

std::vector<Timing> time_python(const std::string& script, const std::string& arguments,
                                bool keep_heap) {
  setenv("PEER_PYTHON", PEER_PYTHON, 0);
  if (*std::getenv("PEER_PYTHON") == '\0') return {};
  // The shell reads both paths from the environment, so they need no quoting.
  setenv("PEER_SCRIPT", (PEER_FOLDER "/" + script).c_str(), 1);
  // A setting that slows Ostraka's BLAS must not slow the peers'.
  std::string command =
      R"(env -u OPENBLAS_CORETYPE OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$PEER_PYTHON" "$PEER_SCRIPT" )" +
      arguments;
  if (keep_heap) {
    command = "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=17179869184 MALLOC_ARENA_MAX=1 " + command;
  }
  FILE* output = popen(command.c_str(), "r");
  if (output == nullptr) return {};
  std::vector<Timing> timings;
  char name[32];
  for (double seconds = 0; std::fscanf(output, "%31s %lf", name, &seconds) == 2;) {
    timings.push_back({name + std::string(keep_heap ? "+heap" : ""), seconds});
  }
  return pclose(output) == 0 ? timings : std::vector<Timing>();
}

PeerFolder::PeerFolder(MPI_Comm comm)
    : comm_(comm), path_(std::filesystem::temp_directory_path() / "ostraka_peer_XXXXXX") {
  MPI_Comm_rank(comm, &rank_);
  if (rank_ == 0 && mkdtemp(path_.data()) == nullptr)
    throw std::runtime_error("cannot make " + path_);
  MPI_Bcast(path_.data(), static_cast<int>(path_.size()), MPI_CHAR, 0, comm);
}

PeerFolder::~PeerFolder() {
  if (std::uncaught_exceptions() == 0) MPI_Barrier(comm_);
  std::error_code ignored;
  if (rank_ == 0) std::filesystem::remove_all(path_, ignored);
}

std::vector<Timing> PeerFolder::time_python(const std::string& script,
                                            const std::string& arguments) const {
  int ranks = 0;
  MPI_Comm_size(comm_, &ranks);
  setenv("PEER_MEETING", path_.c_str(), 1);
  return bench::time_python(
      script,
      R"("$PEER_MEETING" )" + std::to_string(rank_) + " " + std::to_string(ranks) + " " + arguments,
      true);
}

}  // namespace bench

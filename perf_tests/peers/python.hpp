#pragma once

#include <mpi.h>

#include <string>
#include <vector>

#include "harness/race.hpp"

namespace bench {

/// Runs a script of this folder that prints names and seconds, on one thread. With `keep_heap` the
/// C library keeps freed memory, so that temporaries cause no page faults, and names end in
/// "+heap". Empty if it fails, or unless a peer Python is named.
std::vector<Timing> time_python(const std::string& script, const std::string& arguments,
                                bool keep_heap);

/// A temporary folder, in which the processes of a script meet. Making and ending it are
/// collective.
class PeerFolder {
 public:
  explicit PeerFolder(MPI_Comm comm);
  PeerFolder(const PeerFolder&) = delete;
  PeerFolder& operator=(const PeerFolder&) = delete;
  ~PeerFolder();

  const std::string& path() const { return path_; }
  /// On each rank's core, with the folder, the rank and the number of ranks before the arguments.
  std::vector<Timing> time_python(const std::string& script, const std::string& arguments) const;

 private:
  MPI_Comm comm_;
  int rank_ = 0;
  std::string path_;
};

}  // namespace bench

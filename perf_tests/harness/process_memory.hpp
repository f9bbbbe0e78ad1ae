#pragma once

#include <mpi.h>

#include <fstream>
#include <stdexcept>
#include <string>

namespace bench {

inline constexpr double mebibyte = 1 << 20;

inline double process_bytes(const std::string& file, const std::string& field) {
  std::ifstream lines("/proc/self/" + file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(field)) return 1024 * std::stod(line.substr(field.size()));
  }
  throw std::runtime_error("/proc/self/" + file + " has no " + field);
}

/// A page that a peer has read in place is resident in both ranks, and counts half for each.
inline double peak_bytes_of_any_rank() {
  double bytes = process_bytes("status", "VmHWM:") - process_bytes("status", "RssShmem:") +
                 process_bytes("smaps_rollup", "Pss_Shmem:");
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return bytes;
}

}  // namespace bench

/// @file
/// Local. It throws an `Error` for a bad setting in the environment.
#pragma once

#include <string>
#include <vector>

namespace ostraka {

/// What this copy of the library was built with. It needs neither MPI nor Kokkos started.
struct BuildInfo {
  std::string version;                 ///< Ostraka's own.
  std::string kokkos_version;          ///< That of Kokkos.
  std::vector<std::string> back_ends;  ///< The default execution space comes first.
  std::string transport;               ///< For device memory: "MPI", or "NCCL" and its version.
  std::string mpi;                     ///< The MPI library's name and version.
  std::string instruction_set;         ///< What the host kernels use on this processor.
  /// How device memory travels, and why. Open MPI and MPICH can be asked only once they have
  /// started.
  std::string device_path;
  std::string options;  ///< The `Ostraka_ENABLE_...` libraries that it has, such as "HDF5 FFTW".
};

/// Describes the library that is linked.
BuildInfo build_info();

}  // namespace ostraka

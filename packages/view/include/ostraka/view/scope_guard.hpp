/// @file
/// Collective over all ranks. The constructors throw `CommError` if MPI does not start, and `Error`
/// if MPI or Kokkos has been finalized.
#pragma once

namespace ostraka {

/// Starts MPI and Kokkos unless the caller already has, and finalizes what it started.
///
/// Its destructor is collective, except while an exception unwinds: MPI is then left unfinalized,
/// so that the launcher ends the job when this process exits.
class ScopeGuard {
 public:
  ScopeGuard();
  ScopeGuard(int& argc, char**& argv);
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ScopeGuard(ScopeGuard&&) = delete;
  ScopeGuard& operator=(ScopeGuard&&) = delete;
  ~ScopeGuard();

 private:
  void start(int* argc, char*** argv);

  bool owns_mpi_ = false;
  bool owns_kokkos_ = false;
  int exceptions_at_start_ = 0;
};

}  // namespace ostraka

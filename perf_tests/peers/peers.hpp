// What Ostraka is measured against. Each function enters its contenders in a race.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/matrix.hpp"

namespace bench {

/// "mpi-collective", "mpi-sendrecv" and, unless it reduces, "mpi-subarrays".
void add_hand_written_mpi(Race& race, const Check& check, const MatrixMove& move);
/// "mpi-packed": all fields in one message.
void add_packed_fields(Race& race, const Check& check, const std::vector<MatrixMove>& fields);
/// "ring-cached" and "ring-streamed": prototypes of a queue in shared memory.
void add_prototype_rings(Race& race, const Check& check, const MatrixMove& move);
/// "floor-memcpy" and "floor-16k": each rank copies as many bytes as its result holds.
/// "streamed-copy" does so past the cache.
void add_copy_floor(Race& race, double* output, Index elements);

/// "pdgemr2d", if ScaLAPACK was found: a row-major n x n matrix from BC(0,from) to BC(1,to).
void add_scalapack(Race& race, const Check& check, int n, int from_block, int to_block,
                   double* input, double* output);
/// "pdgemm", if ScaLAPACK was found: c = a b for row-major n x n matrices, all S(0) on 2 ranks.
void add_pdgemm(Race& race, const Check& check, int n, const double* a, const double* b, double* c);
/// "fftw", if it was found: an n x n matrix from row-major S(0) to column-major S(1).
void add_fftw(Race& race, const Check& check, int n, double* input, double* output);

/// FFTW's measured MPI plan for an n³ array in slabs along dim 0, with memory of its own.
class FftwCube {
 public:
  virtual ~FftwCube() = default;
  /// From a row-major piece of real or complex numbers.
  virtual void set(const double* piece) = 0;
  virtual void run() = 0;
  /// The parts of this rank's first modes: those with the least index in both leading dims.
  virtual const double* result() const = 0;
};
/// Null if FFTW was not found.
std::shared_ptr<FftwCube> plan_fftw_cube(int n, bool is_real, bool transposed);

/// The time that DTensor's least-cost planner takes for a row; without PyTorch, it has no name.
Timing time_dtensor_planner(const std::string& row);

}  // namespace bench

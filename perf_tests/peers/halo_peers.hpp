#pragma once

#include "harness/race.hpp"

namespace bench {

/// A row-major cube of doubles with ghost cells on all sides. Two ranks have half of it each along
/// `cut`, which is periodic, so that each has a neighbour on both sides.
struct HaloProblem {
  int extent;
  int width;
  int cut;

  int own(int dim) const { return dim == cut ? extent / 2 : extent; }
  int ghosted(int dim) const { return own(dim) + 2 * width; }
};

/// "mpi-packed", "mpi-packed-one-message" and "mpi-subarrays", for a cut of dim 0 or 2; for dim 0
/// also "whole-planes", which sends in place, and so overwrites the other dims' boundary cells too.
void add_halo_peers(Race& race, const Check& check, const HaloProblem& halo, double* cells);

}  // namespace bench

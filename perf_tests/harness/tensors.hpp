// Ostraka's side of the benchmarks.
#pragma once

#include <ostraka/view/redistribute.hpp>
#include <string>
#include <vector>

#include "harness/matrix.hpp"

namespace bench {

using Exec = Kokkos::DefaultHostExecutionSpace;

struct Meshes {
  ostraka::Mesh node;      ///< All ranks, with the outboxes of a node of 256.
  ostraka::Mesh mpi_only;  ///< The same ranks under OSTRAKA_SHARED_MEMORY=0.
};

Meshes make_meshes();

/// Both ends of a move of doubles in host memory, of 2 or 3 dims.
struct Ends {
  ostraka::AnyShardedView source, target;

  double* input() const { return static_cast<double*>(source.data()); }
  double* output() const { return static_cast<double*>(target.data()); }
  /// The very same memory on another mesh.
  Ends on(const ostraka::Mesh& mesh) const;
};

struct MoveForm {
  std::vector<Index> shape;
  std::string from, to;
  bool column_major_target = false;
};

Ends allocate(const ostraka::Mesh& mesh, const MoveForm& form, bool node_shared = false);

/// The move as the peers see it. Its placements are S(0), a cut of the last dim, R or P.
MatrixMove as_matrix(const Ends& ends);

template <class Space = Exec>
void add_persistent(Race& race, const std::string& name, const Check& check, const Ends& ends) {
  race.add(name, check,
           [ends, exec = Space(), move = ostraka::Redistribution(ends.source, ends.target)] {
             move(exec, ends.source, ends.target);
           });
}

}  // namespace bench

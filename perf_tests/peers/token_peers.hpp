// Other ways of sending tokens to their experts and summing what comes back.
#pragma once

#include <Kokkos_Core.hpp>
#include <ostraka/comm/mesh.hpp>

#include "harness/race.hpp"

namespace bench {

/// One rank's tokens, as many as every other's. Experts are dealt evenly, and return their rows as
/// they are.
struct TokenBatch {
  template <class T>
  using Matrix = Kokkos::View<T**, Kokkos::LayoutRight, Kokkos::HostSpace>;

  int experts;
  Matrix<int> choices;
  Matrix<float> weights, tokens, result;
};

/// "mpi-alltoallv": a counting sort by expert, an exchange of counts and two `MPI_Alltoallv`. It
/// leaves the rows grouped by source rank, and so does less than `dispatch`.
void add_hand_written_routing(Race& race, const Check& check, const TokenBatch& batch);

/// "dense-einsum": one-hot tensors, made beforehand, at the least capacity that drops nothing.
void add_dense_routing(Race& race, const Check& check, const ostraka::Mesh& mesh,
                       const TokenBatch& batch);

}  // namespace bench

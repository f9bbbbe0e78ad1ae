#pragma once

#include <map>
#include <ostraka/view/redistribute.hpp>
#include <ostraka/view/redistribution.hpp>

#include "simulated.hpp"

namespace simulated {

/// One row, set up on all ranks.
struct Contest {
  std::function<void()> ostraka;
  std::function<void()> mpi;  ///< Empty if the row has no peer.
  /// After both have run: whether this rank got the same from them.
  std::function<bool()> agree = [] { return true; };
  double model_seconds = 0;  ///< Zero where the planner gives no time.
};

/// Each takes the row's size.
using Rows = std::map<std::string, std::function<Contest(int)>>;

Rows collective_rows();
Rows grid_rows();
Rows growth_rows();
Rows particle_rows();

/// A persistent move beside `by_mpi(source, target)`, which works on the ranks' pieces.
Contest move_contest(const ostraka::Mesh& mesh, const ostraka::Shape& shape, const char* from,
                     const char* to, const std::function<void(const double*, double*)>& by_mpi);

}  // namespace simulated

#pragma once

#include "options.hpp"

namespace ostraka::cli {

inline void check_rank_option(const Options& options, int ranks) {
  if (!options.rank || (*options.rank >= 0 && *options.rank < ranks)) return;
  throw UsageError("--rank " + std::to_string(*options.rank) +
                   " is outside the mesh, whose ranks are 0 to " + std::to_string(ranks - 1));
}

}  // namespace ostraka::cli

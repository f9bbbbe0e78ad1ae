#pragma once

#include <ostraka/sharding/sharding.hpp>

#include "kernels/map/pass.hpp"

namespace ostraka::detail {

/// Runs passes of which one operand is a sum of the element's global indices, each times a weight.
class PositionPasses {
 public:
  /// Without weights, it is the row-major position in the whole tensor.
  PositionPasses(const Sharding& sharding, int rank, std::vector<std::int64_t> weights = {});

  /// The pass comes from `make_pass` on this rank's pieces, with `PassArray::position()` as that
  /// tensor. It runs once for each way to pick one of the rank's runs in each dim.
  void run(const Launcher& launcher, const Pass& pass, int tensor, std::int64_t offset = 0) const;

 private:
  void run_from(const Launcher& launcher, const Nest& dims, Pass pass, int tensor, int level,
                std::int64_t offset) const;

  std::vector<std::vector<Run>> runs_;
  std::vector<std::int64_t> weights_;
};

}  // namespace ostraka::detail

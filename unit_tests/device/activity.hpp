// What Kokkos Tools see a call do on a device or, without one, on the NCCL double.
#pragma once

#include <functional>
#include <ostraka/ostraka.hpp>

#include "support/test.hpp"
#include "support/world.hpp"
#ifdef OSTRAKA_HAS_NCCL_DOUBLE
#include "with_nccl_double.hpp"
#endif

namespace ostraka::test {

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
using OnDevice = WithNcclDouble;
#else
using OnDevice = WithSettings;
#endif

struct Activity {
  int launches = 0;
  int fences = 0;
  int allocations = 0;
  /// The double cannot tell their direction, and counts all.
  int copies_to_host = 0;
};

/// Of the second of two calls.
Activity activity_of(const std::function<void()>& call);

/// Whether moves between the ranks of this mesh go onto the stream.
bool moves_on_stream(const Mesh& mesh);

/// A row-major tensor on the device, with numbers between 0 and 1.
AnyShardedView random_tensor(const Mesh& mesh, const std::vector<std::int64_t>& shape,
                             const std::string& placements, std::uint64_t seed = 1);

}  // namespace ostraka::test

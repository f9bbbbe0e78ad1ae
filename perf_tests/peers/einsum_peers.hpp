// What einsum on one rank is measured against.
#pragma once

#include <cstdint>
#include <map>
#include <ostraka/view/any_sharded_view.hpp>
#include <string>
#include <vector>

#include "harness/race.hpp"

namespace bench {

using Extents = std::map<char, std::int64_t>;

struct GemmSize {
  int m = 0, n = 0, k = 0;
};

/// "gemm-floor": one row-major product in the BLAS that Ostraka links, if it links one.
template <class T>
void add_gemm_floor(Race& race, const ostraka::Mesh& mesh, GemmSize size);

/// PyTorch and NumPy as shipped, and as "+heap", where the C library keeps freed memory so that
/// their temporaries cause no page faults. Empty unless a peer Python is named.
std::vector<Timing> time_python_einsum(const std::string& rule, const std::string& dtype, int calls,
                                       const Extents& extents);

}  // namespace bench

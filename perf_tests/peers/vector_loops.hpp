// The peers' inner loops, in the widest instructions that this processor has.
#pragma once

#include "harness/matrix.hpp"

namespace bench {

void add(double* to, const double* a, const double* b, Index n);

/// These write past the cache where the processor can, and fence their stores.
void stream_copy(const Block& to, const Block& from, const Box& part);
void stream_add(double* to, const double* a, const double* b, Index n);

}  // namespace bench

// Hand-written Kokkos kernels on row-major floats, built with -march=native.
#pragma once

#include <cstdint>

namespace bench {

struct FloatPiece {
  const float* data;
  std::int64_t rows, columns;
};

void native_add_row(FloatPiece a, const float* row, float* result);
void native_sum(FloatPiece a, int dim, float* result);

}  // namespace bench

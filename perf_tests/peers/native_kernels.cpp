#include "peers/native_kernels.hpp"

#include <Kokkos_Core.hpp>

namespace bench {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Rows = Kokkos::RangePolicy<Host, Kokkos::IndexType<std::int64_t>>;

}  // namespace

void native_add_row(FloatPiece a, const float* row, float* result) {
  Kokkos::parallel_for("add", Rows(0, a.rows), [=](std::int64_t i) {
#pragma omp simd
    for (std::int64_t j = 0; j < a.columns; ++j) {
      result[i * a.columns + j] = a.data[i * a.columns + j] + row[j];
    }
  });
  Host().fence();
}

void native_sum(FloatPiece a, int dim, float* result) {
  if (dim == 1) {
    Kokkos::parallel_for("row sums", Rows(0, a.rows), [=](std::int64_t i) {
      float total = 0;
#pragma omp simd reduction(+ : total) simdlen(32)
      for (std::int64_t j = 0; j < a.columns; ++j) total += a.data[i * a.columns + j];
      result[i] = total;
    });
  } else {  // Each thread takes a band of columns, and reads it row by row.
    const std::int64_t bands = Host().concurrency();
    Kokkos::parallel_for("column sums", Rows(0, bands), [=](std::int64_t band) {
      const std::int64_t first = a.columns * band / bands, last = a.columns * (band + 1) / bands;
      for (std::int64_t j = first; j < last; ++j) result[j] = 0;
      for (std::int64_t i = 0; i < a.rows; ++i) {
#pragma omp simd
        for (std::int64_t j = first; j < last; ++j) result[j] += a.data[i * a.columns + j];
      }
    });
  }
  Host().fence();
}

}  // namespace bench

// The device vendor's library of matrix products. The build takes one source from `device_blas/`.
#pragma once

#include <string_view>

#include "blas_form.hpp"
#include "kernels/types/type_switch.hpp"

namespace ostraka::detail::contract {

struct DeviceBlas {
  std::string_view name{};  ///< Empty if there is none.
  /// Whether C may have the 16-bit type of A and B. Their sums are in `float` either way.
  bool rounds_results = false;
  /// Whether one product's C may begin before the end of another's.
  bool interleaves_results = false;
  /// Queues the whole batch with one call. Each matrix must have a `blas_form`.
  void (*multiply)(const Kokkos::DefaultExecutionSpace& exec, const Products& products) = nullptr;
};

DeviceBlas device_blas();

}  // namespace ostraka::detail::contract

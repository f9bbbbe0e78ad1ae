// The ways to multiply matrices.
#pragma once

#include <array>

#include "kernels/map/pass.hpp"

namespace ostraka::detail::contract {

/// A contraction is a pass that sums the product of A and B into C.
inline constexpr int tensor_c = result_tensor, tensor_a = 1, tensor_b = 2;
inline constexpr std::array all_tensors{tensor_c, tensor_a, tensor_b};

/// Matrix products, one for each step of `batch`: C(m, n) from A(m, k) and B(k, n).
struct Products {
  ElementType type;  ///< Of the arithmetic.
  Loop m{}, n{}, k{}, batch{};
  std::array<PassTensor, 3> tensors{};
  Blend blend{};
};

/// In the host's registers, for matrices that fit its cache. A and C have stride 1 along m, and
/// nothing is conjugated or converted.
void multiply_in_tiles(const Products& products);

/// The same for matrices of any size, with A and B packed into panels on the way. They may have any
/// strides, be conjugated and hold 16-bit floats.
void multiply_in_panels(const Products& products, std::byte* scratch);
std::int64_t panel_scratch_bytes(const Products& products);

/// All the products in one device kernel, which takes any matrices where they lie.
void multiply_in_teams(const Launcher& launcher, const Products& products);

/// One call of the host's BLAS for each product, or of the device's for all. Each matrix must have
/// a `blas_form`.
void multiply_by_blas(const Launcher& launcher, const Products& products);

bool has_blas(bool on_device);

}  // namespace ostraka::detail::contract

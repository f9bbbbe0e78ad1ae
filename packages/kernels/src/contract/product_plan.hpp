// How a contraction becomes matrix products: which loops form m, n and k, which tensors are
// packed, and in what blocks.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/contract/contraction.hpp"
#include "multipliers.hpp"

namespace ostraka::detail::contract {

enum class ProductMethod { blas, tiles, panels, device_blas, teams };

/// Where a plan will run.
struct Site {
  bool on_device = false;
  int threads = 1;  ///< Of the host; a run may have fewer.
  KernelChoice choice = KernelChoice::fastest;
};

struct ProductPlan {
  ElementType type;  ///< Of the arithmetic, and of C where it is packed.
  std::array<PassTensor, 3> tensors;
  /// The folded loops lead. Loops of one role are in the order in which they form that dim.
  Nest nest;
  ProductMethod method;
  ElementType input_type{};  ///< Of A and B where they are packed.
  bool swapped = false;      ///< The nest's A is the caller's B.
  std::array<bool, 3> packed{};
  /// The roles of each tensor's two dims, in the order in which it is packed.
  std::array<std::array<LoopRole, 2>, 3> packed_order{};
  std::int64_t threads = 1;

  /// The product of the blocks, or of the extents, of the loops with a role.
  std::int64_t block(LoopRole role) const;
  std::int64_t extent(LoopRole role) const;
  /// How many boxes it takes to cover C.
  std::int64_t result_boxes() const;
  /// The elements of scratch that a box of this tensor needs.
  std::int64_t packed_elements(int tensor) const;
  /// The products of a box, as if nothing were packed.
  Products in_place() const;
};

ProductPlan plan_products(const Pass& pass, const Site& site);

std::int64_t scratch_bytes(const ProductPlan& plan);
std::string describe(const ProductPlan& plan);
void run_products(const Launcher& launcher, const ProductPlan& plan, std::array<std::byte*, 3> data,
                  const Blend& blend, std::byte* scratch);

/// Sets the blocks of a plan whose roles are chosen.
void choose_blocks(ProductPlan& plan, const Site& site);

/// The dim of a matrix product that a loop could be part of.
inline LoopRole natural_role(const Loop& loop) {
  const bool in_a = loop.moves(tensor_a), in_b = loop.moves(tensor_b);
  if (loop.is_folded()) return in_a && in_b ? LoopRole::k : LoopRole::presummed;
  if (in_a == in_b) return LoopRole::batch;
  return in_a ? LoopRole::m : LoopRole::n;
}

inline double natural_extent(const Nest& nest, LoopRole role) {
  double product = 1;
  for (const Loop& loop : nest) product *= natural_role(loop) == role ? double(loop.extent) : 1;
  return product;
}

/// Whether a loop is walked when a tensor is packed. A sum that moves nothing goes with A.
inline bool belongs_to(const Loop& loop, int tensor) {
  if (loop.role == LoopRole::presummed && tensor == tensor_a) return !loop.moves(tensor_b);
  return loop.moves(tensor);
}

/// The two tensors that have the dim m, n or k.
inline std::array<int, 2> owners_of(LoopRole role) {
  return {role == LoopRole::n ? tensor_b : tensor_a, role == LoopRole::k ? tensor_b : tensor_c};
}

inline Loop& loop_of(Products& products, LoopRole role) {
  if (role == LoopRole::m) return products.m;
  if (role == LoopRole::n) return products.n;
  return role == LoopRole::k ? products.k : products.batch;
}

}  // namespace ostraka::detail::contract

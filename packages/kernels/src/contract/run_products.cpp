// Runs a plan of matrix products, box by box.
#include <utility>

#include "device_blas.hpp"
#include "kernels/map/formula.hpp"
#include "kernels/simd/instruction_set.hpp"
#include "nest/host_walk.hpp"
#include "product_plan.hpp"

namespace ostraka::detail::contract {
namespace {

std::int64_t buffer_bytes(const ProductPlan& plan, int tensor) {
  return ceil_div(plan.packed_elements(tensor) * plan.type.bytes, 64) * 64;
}

/// A thread's buffers for C, A and B, and then for its multiplier.
std::int64_t thread_bytes(const ProductPlan& plan) {
  std::int64_t bytes =
      plan.method == ProductMethod::panels ? panel_scratch_bytes(plan.in_place()) : 0;
  for (const int tensor : all_tensors) bytes += buffer_bytes(plan, tensor);
  return ceil_div(bytes, 64) * 64;
}

/// One thread's way through its boxes.
class BoxMultiplier {
 public:
  BoxMultiplier(const ProductPlan& plan, const Launcher& launcher,
                const std::array<std::byte*, 3>& data, const Blend& blend, std::byte* scratch)
      : plan_(plan), launcher_(launcher), data_(data), blend_(blend), box_(plan) {
    for (const int tensor : all_tensors) {
      buffers_[tensor] = std::exchange(scratch, scratch + buffer_bytes(plan, tensor));
    }
    panel_scratch_ = scratch;
  }

  /// Works out some boxes of C. The folded loops lead the nest, so the terms of each come together.
  void run(std::int64_t first, std::int64_t last) {
    const std::int64_t term_boxes = count_boxes(plan_.nest) / plan_.result_boxes();
    HostWalk walk(plan_.nest, first * term_boxes);
    for (; first < last; ++first) {
      const bool through_buffer = plan_.packed[tensor_c];
      Blend blend = blend_;
      blend.reads_result = blend.reads_result && !through_buffer;
      for (std::int64_t left = term_boxes; left > 0; --left, walk.next()) {
        for (int level = 0; level < plan_.nest.size(); ++level)
          box_.nest[level].block = walk.extent(level);
        products_ = box_.in_place();
        products_.blend = blend;
        for (const int tensor : all_tensors) {
          products_.tensors[tensor].data =
              data_[tensor] + walk.offsets()[tensor] * plan_.tensors[tensor].type.bytes;
        }
        for (const int input : {tensor_a, tensor_b}) {
          if (plan_.packed[input]) pack(input, walk);
        }
        Pass unpacking = through_buffer ? lay_out(tensor_c) : Pass();
        multiply();
        blend.reads_result = true;
        blend.has_beta = false;
        if (!through_buffer || left > 1) continue;
        unpacking.blend = blend_;
        unpacking.blend.has_alpha = false;
        run_pass(launcher_, unpacking);
      }
    }
  }

 private:
  /// Points `products_` at a dense buffer for a tensor, and returns the copy into or out of that.
  Pass lay_out(int tensor) {
    const int own = tensor == tensor_c ? result_tensor : 1, buffer = 1 - own;
    Pass copy;
    copy.formula = &formula<formulas::Copy>(plan_.type);
    copy.tensors[buffer] = {buffers_[tensor], tensor == tensor_c ? plan_.type : plan_.input_type};
    copy.tensors[own] = std::exchange(products_.tensors[tensor], copy.tensors[buffer]);
    copy.fold = ReduceOp::sum;
    std::int64_t dense = 1;
    const auto [fast, slow] = plan_.packed_order[tensor];
    for (const LoopRole role : {fast, slow, LoopRole::batch, LoopRole::presummed}) {
      const bool stored = role != LoopRole::presummed;
      if (stored && (role != LoopRole::batch || products_.batch.moves(tensor))) {
        loop_of(products_, role).stride[tensor] = dense;
      }
      for (const Loop& loop : box_.nest) {
        if (loop.role != role || !belongs_to(loop, tensor)) continue;
        Loop& added = copy.nest.add({loop.block});
        added.stride[own] = loop.stride[tensor];
        if (stored) added.stride[buffer] = std::exchange(dense, dense * loop.block);
      }
    }
    return copy;
  }

  /// A box is kept until another is needed.
  void pack(int input, const HostWalk& walk) {
    Pass packing = lay_out(input);
    bool is_held = std::exchange(holds_box_[input], true);
    for (int level = 0; level < plan_.nest.size(); ++level) {
      if (!plan_.nest[level].moves(input)) continue;
      if (std::exchange(held_box_[input][level], walk.first(level)) != walk.first(level))
        is_held = false;
    }
    if (!is_held) run_pass(launcher_, packing);
  }

  void multiply() const {
    switch (plan_.method) {
      case ProductMethod::blas:
      case ProductMethod::device_blas:
        return multiply_by_blas(launcher_, products_);
      case ProductMethod::tiles:
        return multiply_in_tiles(products_);
      case ProductMethod::panels:
        return multiply_in_panels(products_, panel_scratch_);
      case ProductMethod::teams:
        return multiply_in_teams(launcher_, products_);
    }
  }

  const ProductPlan& plan_;
  const Launcher& launcher_;
  std::array<std::byte*, 3> data_, buffers_;
  const Blend& blend_;
  std::byte* panel_scratch_;
  ProductPlan box_;  ///< Its blocks are the extents of the present box.
  Products products_;
  std::array<bool, 3> holds_box_{};
  std::array<std::array<std::int64_t, max_loops>, 3> held_box_{};
};

}  // namespace

std::int64_t scratch_bytes(const ProductPlan& plan) { return plan.threads * thread_bytes(plan); }

std::string describe(const ProductPlan& plan) {
  std::string packed;
  for (const int tensor : {tensor_a, tensor_b, tensor_c}) {
    const int own = plan.swapped && tensor != tensor_c ? tensor_a + tensor_b - tensor : tensor;
    if (plan.packed[own]) packed += std::string(packed.empty() ? "" : ", ") + "CAB"[tensor];
  }
  std::string multiplier = std::string(name_of(instruction_set())) + " register tiles";
  if (plan.method == ProductMethod::panels) multiplier += " on packed panels";
  if (plan.method == ProductMethod::blas) multiplier = "KokkosBlas::gemm";
  if (plan.method == ProductMethod::device_blas) multiplier = device_blas().name;
  if (plan.method == ProductMethod::teams) multiplier = "tiles in teams";
  return (packed.empty() ? "matrix products in place (" : "packed blocks of " + packed + " (") +
         multiplier + ", " + std::to_string(plan.block(LoopRole::m)) + " x " +
         std::to_string(plan.block(LoopRole::n)) + " x " + std::to_string(plan.block(LoopRole::k)) +
         ")";
}

void run_products(const Launcher& launcher, const ProductPlan& plan, std::array<std::byte*, 3> data,
                  const Blend& blend, std::byte* scratch) {
  if (plan.swapped) std::swap(data[tensor_a], data[tensor_b]);
  // KokkosBlas opens a profiling region, which tools expect from one thread only.
  const bool watched =
      plan.method == ProductMethod::blas && Kokkos::Profiling::profileLibraryLoaded();
  const Launcher alone = launcher.for_one_thread();
  launcher.share("ostraka::gemm", plan.result_boxes(), watched ? 1 : plan.threads,
                 [&](std::int64_t thread, std::int64_t first, std::int64_t last) {
                   BoxMultiplier(plan, alone, data, blend, scratch + thread * thread_bytes(plan))
                       .run(first, last);
                 });
}

}  // namespace ostraka::detail::contract

// The size of a matrix product's boxes.
#include <algorithm>
#include <cstdint>

#include "kernels/simd/instruction_set.hpp"
#include "product_plan.hpp"

namespace ostraka::detail::contract {
namespace {

constexpr std::int64_t kibibyte = 1 << 10, mebibyte = 1 << 20;
/// The BLAS counts with an int.
constexpr std::int64_t longest_dim = std::int64_t{1} << 30;
/// A k at which rewriting C costs a BLAS next to nothing.
constexpr std::int64_t ample_depth = 256;

/// The steps of the batch that share a cache line in some packed tensor.
std::int64_t batch_line(const ProductPlan& plan) {
  for (const Loop& loop : plan.nest) {
    for (const int tensor : all_tensors) {
      if (loop.role != LoopRole::batch || !plan.packed[tensor] || loop.distance(tensor) != 1)
        continue;
      return std::min(loop.extent, cache_line_bytes() / plan.type.bytes);
    }
  }
  return 1;
}

/// The elements that each tensor's box may hold. A box that is used only a few times should stay in
/// the cache; one that is used often may be large, which spares packing the others again.
std::array<std::int64_t, 3> box_limits(const ProductPlan& plan, const Site& site) {
  const std::int64_t budget =
      site.on_device ? 32 * mebibyte
                     : std::clamp(32 * mebibyte / plan.threads, mebibyte, 8 * mebibyte);
  const std::int64_t share =
      budget / std::max<std::int64_t>(std::ranges::count(plan.packed, true), 1);
  const std::array<LoopRole, 3> reused_along{LoopRole::k, LoopRole::n, LoopRole::m};
  std::array<std::int64_t, 3> limits{};
  for (const int tensor : all_tensors) {
    const std::int64_t uses = std::min(plan.extent(reused_along[tensor]), mebibyte);
    const std::int64_t bytes =
        site.on_device ? share : std::clamp(uses * 8 * kibibyte, 128 * kibibyte, share);
    // A line is left for aligning each box.
    limits[tensor] =
        plan.packed[tensor] ? (bytes - 64) / plan.type.bytes : longest_dim * longest_dim;
  }
  return limits;
}

/// Spreads a dim's length over its loops, fastest first.
void cut_dim(ProductPlan& plan, LoopRole role, std::int64_t length) {
  const auto [first, second] = owners_of(role);
  // Where both owners are packed any box will do, so each gets whole lines of its fastest loop.
  const bool any_box = plan.packed[first] && plan.packed[second];
  for (Loop& loop : plan.nest) {
    if (loop.role != role) continue;
    const bool fastest = loop.distance(first) == 1 || loop.distance(second) == 1;
    const std::int64_t line = cache_line_bytes() / plan.type.bytes;
    loop.block = any_box && fastest ? std::min({loop.extent, line, length}) : 1;
    length /= loop.block;
  }
  for (Loop& loop : plan.nest) {
    if (loop.role != role) continue;
    const std::int64_t units = ceil_div(loop.extent, loop.block);
    const std::int64_t taken = even_part(units, length);
    loop.block = std::min(loop.extent, loop.block * taken);
    length = taken == units ? length / taken : 1;
  }
}

void cut_batch(ProductPlan& plan, const Site& site, const std::array<std::int64_t, 3>& limits) {
  const auto is_batch = [](const Loop& loop) { return loop.role == LoopRole::batch; };
  Loop* batch = std::ranges::find_if(plan.nest, is_batch);
  if (batch == plan.nest.end()) return;
  batch->block = 1;
  std::int64_t most = std::min(batch->extent, longest_dim);
  if (!site.on_device) {
    most = least_products_for_thread / plan.block(LoopRole::m) / plan.block(LoopRole::n) /
           plan.block(LoopRole::k);
    most = std::min(most, batch->extent / plan.threads);
  }
  // Where the batch is the fastest loop, packing should read whole lines of it.
  const std::int64_t line = batch_line(plan);
  most = std::max(most, line);
  for (const int tensor : all_tensors) {
    if (!plan.packed[tensor] || !batch->moves(tensor)) continue;
    most = std::min(most, limits[tensor] / plan.packed_elements(tensor));
  }
  const std::int64_t unit = most >= line ? line : 1;
  batch->block =
      std::min(batch->extent, unit * even_part(ceil_div(batch->extent, unit), most / unit));
}

}  // namespace

void choose_blocks(ProductPlan& plan, const Site& site) {
  const double worth = plan.nest.steps() / double(least_products_for_thread);
  plan.threads = site.on_device ? 1 : std::int64_t(std::clamp(worth, 1.0, double(site.threads)));
  const std::array<std::int64_t, 3> limits = box_limits(plan, site);
  std::int64_t m = std::min(plan.extent(LoopRole::m), longest_dim);
  std::int64_t n = std::min(plan.extent(LoopRole::n), longest_dim);
  std::int64_t k = std::min(plan.extent(LoopRole::k), longest_dim);
  if (plan.method == ProductMethod::tiles) {  // Its box of A must stay in the cache.
    k = std::min(k, ample_depth);
    m = std::min(m, 128 * kibibyte / plan.type.bytes / k / 16 * 16);
  }

  const std::int64_t least_depth = std::min(k, site.on_device ? 4 * ample_depth : ample_depth);
  std::array<std::int64_t, 3> room = limits;
  for (std::int64_t& elements : room) elements /= batch_line(plan);
  m = std::min(m, room[tensor_a] / least_depth);
  n = std::min(n, room[tensor_b] / least_depth);
  const auto halve = [&] { (m > n ? m : n) = ceil_div(std::max(m, n), 2); };
  while (m * n > room[tensor_c]) halve();
  k = std::min({k, room[tensor_a] / m, room[tensor_b] / n});

  for (Loop& loop : plan.nest) loop.block = loop.role == LoopRole::presummed ? loop.extent : 1;
  cut_dim(plan, LoopRole::k, k);
  for (;; halve()) {
    cut_dim(plan, LoopRole::m, m);
    cut_dim(plan, LoopRole::n, n);
    cut_batch(plan, site, limits);
    const std::int64_t tasks = plan.result_boxes();
    const bool balanced = tasks % plan.threads == 0 || tasks >= 4 * plan.threads;
    if (balanced || std::max(m, n) < 128) break;
  }
  plan.threads = std::min(plan.threads, plan.result_boxes());
}

std::int64_t ProductPlan::block(LoopRole role) const {
  std::int64_t product = 1;
  for (const Loop& loop : nest) product *= loop.role == role ? loop.block : 1;
  return product;
}

std::int64_t ProductPlan::extent(LoopRole role) const {
  std::int64_t product = 1;
  for (const Loop& loop : nest) product *= loop.role == role ? loop.extent : 1;
  return product;
}

std::int64_t ProductPlan::packed_elements(int tensor) const {
  std::int64_t product = packed[tensor] ? 1 : 0;
  for (const Loop& loop : nest) {
    if (loop.moves(tensor) && loop.role != LoopRole::presummed) product *= loop.block;
  }
  return product;
}

std::int64_t ProductPlan::result_boxes() const {
  std::int64_t product = 1;
  for (const Loop& loop : nest) product *= loop.is_folded() ? 1 : loop.boxes();
  return product;
}

Products ProductPlan::in_place() const {
  Products products{.type = type, .tensors = tensors};
  for (int level = nest.size() - 1; level >= 0; --level) {
    const Loop& loop = nest[level];
    if (loop.role == LoopRole::outer || loop.role == LoopRole::presummed) continue;
    Loop& dim = loop_of(products, loop.role);
    dim.extent *= loop.block;
    dim.stride = loop.stride;  // The fastest loop's strides are the dim's.
  }
  return products;
}

}  // namespace ostraka::detail::contract

#include "product_plan.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "device_blas.hpp"
#include "host_blas.hpp"
#include "kernels/types/type_switch.hpp"
#include "multipliers.hpp"

namespace ostraka::detail::contract {
namespace {

constexpr std::array<LoopRole, 3> matrix_dims{LoopRole::m, LoopRole::n, LoopRole::k};

/// Whether packing panels, as a BLAS does too, would take longer than it saves.
bool too_small_to_pack(double m, double n, double k, ElementType type) {
  const double middle = std::max(std::min(m, n), std::min(std::max(m, n), k));
  if (holds_complex(type)) return m * n * k <= 32 * 32 * 32 || middle <= 4;
  return m * n * k <= 64 * 64 * 64 || middle <= 16 || k <= 16;
}

ProductMethod choose_method(const Nest& nest, ElementType type, const Site& site) {
  const double m = natural_extent(nest, LoopRole::m), n = natural_extent(nest, LoopRole::n),
               k = natural_extent(nest, LoopRole::k);
  const bool may_call_blas =
      is_inexact(type) && has_blas(site.on_device) && site.choice != KernelChoice::without_blas;
  if (site.on_device) return may_call_blas ? ProductMethod::device_blas : ProductMethod::teams;
  if (too_small_to_pack(m, n, k, type)) return ProductMethod::tiles;
  const bool is_wanted = site.choice == KernelChoice::blas || host_blas_is_current();
  return may_call_blas && is_wanted ? ProductMethod::blas : ProductMethod::panels;
}

/// Gives a role to as many loops as can form one dim of its owners that stay in place.
void form_dim(ProductPlan& plan, LoopRole role) {
  const std::array<int, 2> owners = owners_of(role);
  const auto is_free = [&](const Loop& loop) {
    return loop.role == LoopRole::outer && natural_role(loop) == role;
  };
  const auto in_place = [&](auto condition) {
    return [&, condition](int tensor) { return plan.packed[tensor] || condition(tensor); };
  };
  Nest& nest = plan.nest;
  if (plan.packed[owners[0]] && plan.packed[owners[1]]) {
    const int larger = owners[nest.elements(owners[0]) > nest.elements(owners[1]) ? 0 : 1];
    nest.sort_by([&](const Loop& loop) { return is_free(loop) ? loop.distance(larger) : 0; });
    for (Loop& loop : nest) loop.role = is_free(loop) ? role : loop.role;
    return;
  }

  const auto next_after = [&](const Loop& last) {
    return std::ranges::find_if(nest, [&](const Loop& loop) {
      return is_free(loop) &&
             std::ranges::all_of(owners, in_place([&](int tensor) {
                                   return loop.stride[tensor] == last.stride[tensor] * last.extent;
                                 }));
    });
  };
  // A stride of 1 must lead its dim; failing that, the longest chain is best.
  const auto merit = [&](const Loop& first) {
    if (!is_free(first)) return std::pair(-1, 0.0);
    int units = 0;
    for (const int t : owners) units += !plan.packed[t] && first.stride[t] == 1 ? 1 : 0;
    double length = 1;
    for (const Loop* at = &first; at != nest.end(); at = next_after(*at))
      length *= double(at->extent);
    return std::pair(units, length);
  };
  Loop* loop = std::ranges::max_element(nest, {}, merit);
  while (loop != nest.end() && is_free(*loop)) {
    Loop& last = nest.add(nest.take(loop));
    last.role = role;
    loop = next_after(last);
  }
}

/// The longest of the kept loops that are left is handed to the multiplier as a batch.
void assign_roles(ProductPlan& plan) {
  for (const LoopRole role : matrix_dims) form_dim(plan, role);
  Loop* batch = nullptr;
  for (Loop& loop : plan.nest) {
    if (natural_role(loop) == LoopRole::presummed) loop.role = LoopRole::presummed;
    if (loop.role != LoopRole::outer || loop.is_folded()) continue;
    if (batch == nullptr || loop.extent > batch->extent) batch = &loop;
  }
  if (batch != nullptr) batch->role = LoopRole::batch;
  plan.nest.sort_by([](const Loop& loop) {
    const bool in_matrix = loop.role != LoopRole::outer && loop.role != LoopRole::batch;
    return std::pair(!loop.is_folded(), in_matrix ? 0 : loop.distance(tensor_c));
  });
}

/// A vendor multiplies 16-bit floats as they are, several times faster than `float`.
ElementType choose_input_type(const ProductPlan& plan) {
  const ElementType type = plan.tensors[tensor_a].type;
  const bool presums = std::ranges::count(plan.nest, LoopRole::presummed, natural_role) > 0;
  const bool stays = plan.method == ProductMethod::device_blas && !presums;
  return stays && type == plan.tensors[tensor_b].type ? type : plan.type;
}

/// A packed input keeps its fastest dim, if the multiplier takes either order.
void choose_packed_orders(ProductPlan& plan) {
  plan.packed_order = {
      {{LoopRole::m, LoopRole::n}, {LoopRole::m, LoopRole::k}, {LoopRole::k, LoopRole::n}}};
  for (const int input : {tensor_a, tensor_b}) {
    if (input == tensor_a && plan.method == ProductMethod::tiles) continue;
    auto& order = plan.packed_order[input];
    const bool second_is_fastest = std::ranges::any_of(plan.nest, [&](const Loop& loop) {
      return loop.role == order[1] && loop.distance(input) == 1;
    });
    if (second_is_fastest) std::swap(order[0], order[1]);
  }
}

/// Whether a multiplier may be given the tensor's own type. A 16-bit C must be written only once.
bool takes_type(const ProductPlan& plan, int tensor) {
  const ElementType type = plan.tensors[tensor].type;
  const bool by_teams = plan.method == ProductMethod::teams;
  if (tensor != tensor_c) return by_teams || type == plan.input_type;
  const bool rounds = by_teams || (type == plan.input_type && device_blas().rounds_results);
  return type == plan.type || (rounds && count_boxes(plan.nest) == plan.result_boxes());
}

bool device_blas_takes(const Products& box, int tensor) {
  const std::optional<BlasForm> form = blas_form(box, tensor);
  if (!form || box.batch.extent == 1) return form.has_value();
  const bool may_interleave = tensor != tensor_c || device_blas().interleaves_results;
  return box.batch.stride[tensor] >= (may_interleave ? 0 : form->leading * form->columns);
}

bool can_stay_in_place(const ProductPlan& plan, const Products& box, int tensor) {
  for (const Loop& loop : plan.nest) {
    if (loop.role == LoopRole::presummed && belongs_to(loop, tensor)) return false;
  }
  // It would take one element from each line.
  const bool batch_is_fastest = box.batch.distance(tensor) == 1;
  if (plan.method == ProductMethod::panels && tensor != tensor_c) return !batch_is_fastest;
  if (!takes_type(plan, tensor)) return false;
  if (plan.method == ProductMethod::blas) return blas_form(box, tensor).has_value();
  if (plan.method == ProductMethod::device_blas) return device_blas_takes(box, tensor);
  if (plan.method == ProductMethod::teams) return true;
  if (plan.tensors[tensor].conjugate) return false;
  if (tensor != tensor_b) return box.m.extent == 1 || box.m.stride[tensor] == 1;
  return !batch_is_fastest;
}

/// How often each element of a tensor is packed: a box is kept until another is needed.
double times_packed(const Nest& nest, int tensor) {
  double times = 1;
  bool replaced = false;
  for (const Loop& loop : nest) {
    if (loop.moves(tensor)) replaced = replaced || loop.boxes() > 1;
    if (!loop.moves(tensor) && replaced) times *= double(loop.boxes());
  }
  return times;
}

/// Rough cycles, leaving out the arithmetic, which all plans share. Infinite if it cannot run.
double overhead(const ProductPlan& plan, const Site& site) {
  double boxes = 1, volume = 1;
  for (const Loop& loop : plan.nest) {
    boxes *= double(loop.boxes());
    if (loop.role != LoopRole::presummed) volume *= double(loop.extent);
  }
  const Products box = plan.in_place();
  const auto m = double(box.m.extent), n = double(box.n.extent), k = double(box.k.extent);
  const double launch = site.on_device ? 1e6 : 300;
  const double each_product =
      plan.method == ProductMethod::blas || plan.method == ProductMethod::panels ? launch : 10;
  // Each product reads its three matrices, and vectors run along m.
  double cycles = volume * (1.5 / m + 1 / n + 1 / k + each_product / (m * n * k)) + boxes * launch;
  for (const int tensor : all_tensors) {
    if (plan.packed[tensor]) {
      cycles += 2 * plan.nest.elements(tensor) * times_packed(plan.nest, tensor) + boxes * launch;
    } else if (!can_stay_in_place(plan, box, tensor)) {
      return std::numeric_limits<double>::infinity();
    }
  }
  return cycles;
}

void swap_inputs(ProductPlan& plan) {
  plan.swapped = !plan.swapped;
  std::swap(plan.tensors[tensor_a], plan.tensors[tensor_b]);
  for (Loop& loop : plan.nest) std::swap(loop.stride[tensor_a], loop.stride[tensor_b]);
}

}  // namespace

ProductPlan plan_products(const Pass& pass, const Site& site) {
  const ElementType type = pass.formula->types[result_tensor];
  ProductPlan given{type,
                    {pass.tensors[tensor_c], pass.tensors[tensor_a], pass.tensors[tensor_b]},
                    pass.nest,
                    choose_method(pass.nest, type, site)};
  given.input_type = choose_input_type(given);
  ProductPlan best = given;
  double least = std::numeric_limits<double>::infinity();
  for (int packed = 0; packed < 8; ++packed) {
    for (const bool swapped : {false, true}) {
      ProductPlan plan = given;
      if (swapped) swap_inputs(plan);
      for (const int tensor : all_tensors) plan.packed[tensor] = (packed >> tensor & 1) != 0;
      assign_roles(plan);
      choose_blocks(plan, site);
      choose_packed_orders(plan);
      if (const double cycles = overhead(plan, site); cycles < least) {
        least = cycles;
        best = plan;
      }
    }
    // Nothing beats whole matrices in place.
    const auto is_whole = [](const Loop& loop) {
      return loop.role == natural_role(loop) || natural_role(loop) == LoopRole::batch;
    };
    const bool can_run = least < std::numeric_limits<double>::infinity();
    if (packed == 0 && can_run && std::ranges::all_of(best.nest, is_whole)) break;
  }
  return best;
}

}  // namespace ostraka::detail::contract

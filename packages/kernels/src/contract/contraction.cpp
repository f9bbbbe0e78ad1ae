#include "kernels/contract/contraction.hpp"

#include <ostraka/sharding/error.hpp>

#include "kernels/map/formula.hpp"
#include "product_plan.hpp"

namespace ostraka::detail {
namespace contract {
namespace {

static_assert(max_loops >= max_local_labels + 4);

Pass make_contraction_pass(const ContractionShape& shape) {
  const ElementType type = computed_as(shape.c.type);
  if (!is_among(type, kinds::numbers)) {
    throw Error("einsum: cannot compute in " + to_string(type) +
                "; convert to a floating-point or complex type, i32 or i64");
  }
  Pass pass;
  pass.formula = shape.has_b ? &formula<formulas::Mul>(type) : &formula<formulas::Copy>(type);
  pass.fold = ReduceOp::sum;
  const std::array operands{&shape.c, &shape.a, shape.has_b ? &shape.b : nullptr};
  for (int label = 0; label < shape.labels; ++label) pass.nest.add({shape.extents[label]});
  for (const int tensor : all_tensors) {
    if (operands[tensor] == nullptr) continue;
    const LocalOperand& operand = *operands[tensor];
    pass.tensors[tensor] = {
        .type = operand.type,
        .conjugate = operand.conjugate && holds_complex(type) && tensor != tensor_c};
    for (int label = 0; label < shape.labels; ++label) {
      if (operand.has[label]) pass.nest[label].stride[tensor] = operand.strides[label];
    }
  }
  if (pass.nest.steps() > 0) pass.nest.merge();
  return pass;
}

/// Whether elements are used often enough for matrix products to pay.
bool has_reuse(const Nest& nest) {
  const double elements =
      nest.elements(tensor_a) + nest.elements(tensor_b) + nest.elements(tensor_c);
  const double reuse = nest.steps() / elements;
  // Vectors that run along a batch of small products need no packing.
  const bool interleaves =
      reuse <= 8 && std::ranges::any_of(nest, [&](const Loop& loop) {
        return std::ranges::all_of(all_tensors,
                                   [&](int tensor) { return loop.stride[tensor] == 1; }) &&
               loop.extent >= 32 && elements <= 1024 * double(loop.extent);
      });
  if (interleaves || nest.steps() == 0) return false;
  // Packing sums each operand over its own labels once, not once for each element of the other.
  if (reuse > 8) return true;
  const double m = natural_extent(nest, LoopRole::m), n = natural_extent(nest, LoopRole::n),
               k = natural_extent(nest, LoopRole::k);
  const bool long_rows = std::ranges::any_of(nest, [](const Loop& loop) {
    const bool contiguous = loop.distance(tensor_a) <= 1 && loop.distance(tensor_b) <= 1;
    return loop.stride[tensor_c] == 1 && contiguous && loop.extent >= 64;
  });
  const bool few_outer_products = k <= 4 && long_rows && m * n >= 4096;
  return m > 1 && n > 1 && k > 1 && !few_outer_products;
}

}  // namespace
}  // namespace contract

/// Matrix products, or else the one pass.
struct Contraction::Plan {
  Pass pass;
  std::optional<contract::ProductPlan> products{};
};

Contraction::Contraction(const ContractionShape& shape, KernelChoice choice)
    : on_device_(is_on_device(shape.space) || (!has_device && choice == KernelChoice::device)) {
  const Pass pass = contract::make_contraction_pass(shape);
  for (int label = 0; label < shape.labels; ++label) {
    if (shape.extents[label] == 0 && shape.c.has[label]) return;
  }
  flops_ = pass.nest.steps() *
           (int(shape.has_b) + int(std::ranges::any_of(pass.nest, &Loop::is_folded)));
  auto plan = std::make_shared<Plan>(Plan{pass});
  if (shape.has_b && contract::has_reuse(pass.nest)) {
    const int threads =
        !on_device_ && Kokkos::is_initialized() ? Launcher::on_all_threads().threads() : 1;
    plan->products = contract::plan_products(pass, {on_device_, threads, choice});
  }
  scratch_bytes_ = plan->products ? contract::scratch_bytes(*plan->products)
                                  : detail::scratch_bytes(pass, on_device_);
  plan_ = std::move(plan);
}

std::string Contraction::describe() const {
  if (!plan_) return "nothing to do";
  return plan_->products ? contract::describe(*plan_->products)
                         : detail::describe(plan_->pass, on_device_);
}

void Contraction::run(const Execution& exec, const std::byte* a, const std::byte* b, std::byte* c,
                      const Number& alpha, const Number& beta, std::byte* scratch) const {
  if (!plan_) return;
  const Launcher launcher(exec, on_device_);
  const std::array data{c, const_cast<std::byte*>(a), const_cast<std::byte*>(b)};
  const Blend blend = blend_of(alpha, beta, plan_->pass.formula->types[result_tensor]);
  if (plan_->products) {
    contract::run_products(launcher, *plan_->products, data, blend, scratch);
  } else {
    Pass pass = plan_->pass;
    for (const int tensor : contract::all_tensors) pass.tensors[tensor].data = data[tensor];
    pass.blend = blend;
    run_pass(launcher, pass, scratch);
  }
  launcher.finish();
}

}  // namespace ostraka::detail

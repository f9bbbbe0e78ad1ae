#include "kernels/map/pass.hpp"

#include "device_pass.hpp"
#include "host_pass.hpp"
#include "kernels/map/formula.hpp"
#include "tiling.hpp"

namespace ostraka::detail {
namespace {

ElementType value_type(const Pass& pass) { return pass.formula->types[result_tensor]; }

/// Few results with many terms would leave threads idle, so the terms are cut into parts.
std::int64_t count_parts(const Pass& pass, bool on_device) {
  if (!pass.fold) return 1;
  const double results = pass.nest.elements(result_tensor), terms = pass.nest.steps() / results;
  const double room = double(on_device ? device_fold_scratch_bytes : host_fold_scratch_bytes) / 2 /
                      value_type(pass).bytes / results;
  double parts = std::min(room, terms / 16);
  if (on_device) {
    parts = std::min(room, std::min(terms / 16, device_threads / results) / device_lanes(pass));
  } else {
    // A part has at least a box of terms.
    if (fastest_loop(pass, largest_tensor(pass)).is_folded()) parts = std::min(parts, terms / 4096);
    parts = results > 512 ? 1 : std::min({parts, 64.0, results * terms / (1 << 16)});
  }
  return parts >= 2 ? std::int64_t(parts) : 1;
}

/// Each result of a fold over nothing is the identity.
void fill_with_identity(Pass& pass) {
  pass.tensors[1] = {nullptr, value_type(pass), PassTensor::Holds::constant, false,
                     identity_of(value_type(pass), *pass.fold)};
  pass.formula = &formula<formulas::Copy>(value_type(pass));
  for (Loop& loop : pass.nest)
    loop = {loop.is_folded() ? 1 : loop.extent, {{loop.stride[result_tensor]}}};
}

/// Leaves the fewest loops, and a fold only if it has terms to combine.
void simplify(Pass& pass) {
  if (pass.fold && pass.nest.steps() == 0) fill_with_identity(pass);
  pass.nest.merge();
  if (std::ranges::none_of(pass.nest, &Loop::is_folded)) pass.fold.reset();
}

/// Points the pass at dense copies of its result in scratch, and returns the pass that folds those.
Pass divert_to_scratch(Pass& pass, std::int64_t parts, std::byte* scratch) {
  Pass rest{&formula<formulas::Copy>(value_type(pass)),
            {pass.tensors[result_tensor], {scratch, value_type(pass)}},
            {},
            std::exchange(pass.blend, {}),
            pass.fold};
  pass.tensors[result_tensor] = rest.tensors[1];
  pass.nest.sort_by([](const Loop& loop) { return loop.remoteness(1); });
  std::int64_t dense = 1;
  for (Loop& loop : pass.nest) {
    if (loop.is_folded()) continue;
    rest.nest.add({loop.extent, {{std::exchange(loop.stride[result_tensor], dense), dense}}});
    dense *= loop.extent;
  }
  rest.nest.add({parts, {{0, dense}}});
  return rest;
}

}  // namespace

Pass make_pass(const TypedFormula& formula, std::span<const PassArray> operands,
               const PassArray& result, DimSet folded) {
  Pass pass;
  pass.formula = &formula;
  pass.tensors[result_tensor] = result.tensor;
  auto dims = static_cast<int>(result.extents.size());
  for (std::size_t k = 0; k < operands.size(); ++k) {
    pass.tensors[k + 1] = operands[k].tensor;
    dims = std::max(dims, static_cast<int>(operands[k].extents.size()));
  }

  auto result_dim = std::ssize(result.extents);
  std::int64_t positions = 1;
  for (int dim = dims - 1; dim >= 0; --dim) {
    Loop& loop = pass.nest.add({});
    const auto follow = [&](int tensor, const PassArray& array, std::int64_t own_dim) {
      if (array.tensor.holds == PassTensor::Holds::position && has_dim(folded, dim))
        loop.stride[tensor] = positions;
      if (own_dim < 0 || array.extents[own_dim] == 1) return;
      loop.extent = array.extents[own_dim];
      loop.stride[tensor] = array.strides[own_dim];
    };
    for (int k = 0; k < std::ssize(operands); ++k) {
      follow(k + 1, operands[k], dim - dims + std::ssize(operands[k].extents));
    }
    if (std::ssize(result.extents) == dims || !has_dim(folded, dim))
      follow(result_tensor, result, --result_dim);
    if (has_dim(folded, dim)) positions *= loop.extent;
  }
  return pass;
}

std::int64_t scratch_bytes(const Pass& pass, bool on_device) {
  if (!pass.fold) return 0;
  Pass simple = pass;
  simplify(simple);
  // Each stage has at most a sixteenth of the totals of the one before.
  const std::int64_t parts = count_parts(simple, on_device);
  return parts == 1 ? 0
                    : 2 * parts * std::int64_t(simple.nest.elements(result_tensor)) *
                          value_type(pass).bytes;
}

void run_pass(const Launcher& launcher, Pass& pass, std::byte* scratch) {
  simplify(pass);
  if (pass.nest.steps() == 0) return;
  const auto run = launcher.on_device() ? run_device_pass : run_host_pass;
  const std::int64_t parts = scratch != nullptr ? count_parts(pass, launcher.on_device()) : 1;
  if (parts == 1) return run(launcher, pass, 1);
  Pass rest = divert_to_scratch(pass, parts, scratch);
  run(launcher, pass, parts);
  run_pass(launcher, rest, scratch + std::int64_t(rest.nest.steps()) * value_type(pass).bytes);
}

std::string describe(Pass pass, bool on_device) {
  simplify(pass);
  const std::int64_t parts = count_parts(pass, on_device);
  return "fused pass (" + (on_device ? "Kokkos" : describe_host_pass(pass)) + ")" +
         (parts > 1 ? ", summed in " + std::to_string(parts) + " parts" : "");
}

}  // namespace ostraka::detail

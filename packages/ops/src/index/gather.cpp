// `index_select` and `take_along_dim`. The table stays where it is.
#include <ostraka/ops/indexing.hpp>

#include "kernels/rows/row_copy.hpp"
#include "locator.hpp"
#include "ops/sharding_change.hpp"
#include "propagation.hpp"
#include "shape/shape_operation.hpp"
#include "sharding/balance.hpp"
#include "sharding/fit_cuts.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka::detail {
namespace indexing {
namespace {

class GatherKernel final : public PieceKernel {
 public:
  GatherKernel(Lookup lookup, ElementType type) : lookup_(std::move(lookup)), type_(type) {}

  void run(const Execution& exec, const PieceCall& call) override {
    const Launcher launcher(exec, math::runs_on_device(call));
    const Piece& result = tensor_of(call.result).piece;
    const auto fetch = [&](Locator& locator) {
      locator.locate(exec, launcher, call.input(1), result);
      RowArray table = lookup_.places_in(call.input(0));
      table.places = locator.places();
      if (RowExchange* exchange = locator.exchange())
        return exchange->send_back(exec, table, lookup_.items_in(result));
      copy_rows(launcher, {lookup_.items_in(result), table, locator.count()});
    };
    work_.use(launcher, fetch, lookup_, call, false);
  }

  bool reads_all_of(int input) const override { return input != 0; }
  std::vector<ImplicitMove> exchanges() const override { return lookup_.exchanges(type_); }
  void reserve(const PieceCall& call) override { work_.keep(lookup_, call, true); }

 private:
  Lookup lookup_;
  ElementType type_;
  CallWork<Locator> work_;
};

class Gather final : public PieceOperation {
 public:
  explicit Gather(Addressing how) : how_(how) {}

  std::string name() const override {
    return (how_.by_element ? "take_along_dim" : "index_select") + how_.suffix();
  }
  DimRule dim_rule(std::span<const Extents> shapes) const override {
    return ItemRule(how_, shapes[0], shapes[1]).gather;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    require_index_type(types[1]);
    return types[0];
  }

  Linearity linearity() const override { return Linearity::in_each; }
  bool passes_terms(int input, ReduceOp /*op*/,
                    std::span<const ElementType> /*types*/) const override {
    return input == 0;
  }

  Shardings shardings(const Signature& signature) const override {
    const ItemRule rule(how_, signature.inputs[0].global_shape(),
                        signature.inputs[1].global_shape());
    return how_.by_element ? shardings_of_elements(rule, signature)
                           : shardings_of_rows(rule, signature);
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space /*space*/) const override {
    Addressing how = how_;
    how.dim = shapes::existing_dim(how.dim, shardings.inputs[0].global_shape());
    return std::make_unique<GatherKernel>(
        Lookup(how, shardings.inputs[0], shardings.result, shardings.inputs[1].dims(), false),
        types[0]);
  }

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int input) const override {
    if (input == 1) return {};
    return record(scatter_operation(how_, false), {inputs[0], inputs[1], result_gradient});
  }

 private:
  /// The index makes way on the axes where the table cuts its rows or holds terms.
  static Shardings shardings_of_rows(const ItemRule& rule, const Signature& signature) {
    const Sharding& table = signature.inputs[0];
    const int axes = table.mesh_shape().axes();
    Axes taken = 0;
    std::vector<Placement> placements = table.placements();
    for (int axis = 0; axis < axes; ++axis) {
      Placement& placement = placements[axis];
      if (placement.is_replicate() || (placement.is_cut() && placement.dim() == rule.dim)) continue;
      taken |= only(axis);
      if (placement.is_cut())
        placement = placement.with_dim(rule.gather.inputs[0][placement.dim()].label);
    }
    Sharding index = without_partials(signature.inputs[1]);
    if (signature.output) {
      const Sharding wanted = cuts_of_dims(*signature.output, rule.dim, index.dims());
      if (estimate_change(index, wanted).change != Change::sent) index = wanted;
    }
    index = with_placement(index, taken, Replicate());
    for (int axis = 0; axis < axes; ++axis) {
      const Placement& own = index.placements()[axis];
      if (!contains(taken, axis)) placements[axis] = own.with_dim(own.dim() + rule.dim);
    }
    return {{table, index}, {table.mesh_shape(), rule.gather.result_shape(), placements}};
  }

  /// Planned as if the indexed dim were whole. What would then move the table moves only the items.
  Shardings shardings_of_elements(const ItemRule& rule, const Signature& signature) const {
    const Sharding& table = signature.inputs[0];
    Signature whole = signature;
    whole.inputs[0] =
        with_placement(table, axes_cutting(table.placements(), rule.dim), Replicate());
    Shardings all = propagate(*this, rule.gather, whole);
    if (partial_axes(all.inputs[0]) == partial_axes(table)) all.inputs[0] = table;
    return all;
  }

  Addressing how_;
};

}  // namespace

OperationPtr gather_operation(Addressing how) { return std::make_shared<Gather>(how); }

}  // namespace indexing

OperationPtr index_select_operation(int dim) { return indexing::gather_operation({dim, false}); }
OperationPtr take_along_dim_operation(int dim) { return indexing::gather_operation({dim, true}); }

}  // namespace ostraka::detail

// `index_add`, and the gradients of gathers. The terms of a place are added by source, and then in
// the order of the index.
#include <ostraka/ops/indexing.hpp>

#include "kernels/rows/row_copy.hpp"
#include "locator.hpp"
#include "shape/shape_operation.hpp"
#include "sharding/balance.hpp"
#include "view/engine/move_form.hpp"
#include "view/engine/overlap.hpp"

namespace ostraka::detail {
namespace indexing {

struct PlacesAsKeys {
  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    keys[item] = places[item] < 0 ? limit : std::int32_t(places[item]);
  }

  const std::int64_t* places;
  std::int32_t limit;
  std::int32_t* keys;
};

namespace {

struct ScatterWork {
  ScatterWork(const Lookup& lookup, const PieceCall& call, bool is_kept)
      : locator(lookup, call, is_kept),
        numbering(math::runs_on_device(call)),
        arrived(scratch_for_kernels(math::runs_on_device(call))),
        keys(scratch_for_kernels(math::runs_on_device(call))) {}

  Locator locator;
  Numbering numbering;
  ScratchBuffer arrived, keys;
};

class ScatterKernel final : public PieceKernel {
 public:
  ScatterKernel(Lookup lookup, ElementType type, bool adds_to_table, Space space)
      : lookup_(std::move(lookup)), type_(type), adds_to_table_(adds_to_table), copier_(space) {}

  bool works_in_place() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    const Launcher launcher(exec, math::runs_on_device(call));
    work_.use(
        launcher, [&](ScatterWork& work) { scatter(exec, launcher, call, work); }, lookup_, call,
        false);
  }

  std::vector<ImplicitMove> exchanges() const override { return lookup_.exchanges(type_); }
  void reserve(const PieceCall& call) override { work_.keep(lookup_, call, true); }

 private:
  void scatter(const Execution& exec, const Launcher& launcher, const PieceCall& call,
               ScatterWork& work) {
    const Piece &result = tensor_of(call.result).piece, &source = call.input(2);
    work.locator.locate(exec, launcher, call.input(1), source);
    const std::int64_t count = work.locator.count();
    if (count > RowExchange::most_rows) {
      throw Error(call.operation.name() +
                  ": this rank would add 2^31 rows or more; add fewer at once");
    }
    RowArray items = lookup_.items_in(source);
    if (RowExchange* exchange = work.locator.exchange();
        exchange != nullptr || overlap(source, result)) {
      const RowArray staged = RowArray::dense(work.arrived.reserve(count * items.row_bytes()),
                                              type_.bytes, items.columns.count());
      exchange != nullptr ? exchange->send(exec, items, staged)
                          : copy_rows(launcher, {staged, items, count});
      items = staged;
    }
    if (!adds_to_table_) {
      copier_.fill_with_identity(exec, result, ReduceOp::sum);
    } else if (call.input(0).data != result.data) {
      copier_.copy(exec, result, call.input(0));
    }

    const RowArray table = lookup_.places_in(result);
    const auto limit = static_cast<std::int32_t>(table.rows.count());
    auto* const keys = work.keys.reserve<std::int32_t>(2 * count);
    launcher.for_each("ostraka::index", count, 12,
                      PlacesAsKeys{work.locator.places(), limit, keys});
    work.numbering.sort(launcher, keys, count, limit + 1, keys + count);
    items.order = keys + count;
    add_rows(launcher, type_, {table, items, count, keys, limit});
  }

  Lookup lookup_;
  ElementType type_;
  bool adds_to_table_;
  Copier copier_;
  CallWork<ScatterWork> work_;
};

class Scatter final : public PieceOperation {
 public:
  Scatter(Addressing how, bool adds_to_table) : how_(how), adds_to_table_(adds_to_table) {}

  std::string name() const override {
    const char* const of_gather =
        how_.by_element ? "take_along_dim_backward" : "index_select_backward";
    return (adds_to_table_ ? "index_add" : of_gather) + how_.suffix();
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    DimRule rule = ItemRule(how_, shapes[0], shapes[1]).gather;
    if (shapes[2] != rule.result_shape()) {
      throw ShardingError("the source has shape " + to_string(shapes[2]) +
                          ", but this tensor and index need " + to_string(rule.result_shape()));
    }
    std::vector<DimRule::Dim>& of_source = rule.inputs.emplace_back();
    for (const int label : std::exchange(rule.result, {})) of_source.push_back({label});
    for (DimRule::Dim& dim : rule.inputs[0]) {
      if (dim.broadcast) {
        dim = {max_dims + 1 + dim.label};
        rule.extents[dim.label] = 1;
      }
      rule.result.push_back(dim.label);
    }
    return rule;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    require_index_type(types[1]);
    return formula<formulas::Add>().result_for(
        Operation::result_type(std::array{types[0], types[2]}));
  }

  Linearity linearity() const override { return Linearity::in_all_at_once; }
  bool passes_terms(int input, ReduceOp op, std::span<const ElementType> types) const override {
    return input != 1 && op == ReduceOp::sum && Operation::passes_terms(input, op, types);
  }

  Shardings shardings(const Signature& signature) const override {
    dim_rule(signature.shapes());  // Checks the source's shape.
    const Sharding& given = signature.inputs[0];
    const ItemRule rule(how_, given.global_shape(), signature.inputs[1].global_shape());
    const auto is_sum = [&](const Placement& placement) {
      return !placement.is_partial() || passes_terms(0, placement.op(), signature.types);
    };
    Sharding table = adds_to_table_ && std::ranges::all_of(given.placements(), is_sum)
                         ? given
                         : without_partials(given);
    const Sharding items = cuts_of_items(rule, table, signature);

    const int first = how_.by_element ? 0 : rule.dim;
    std::vector<Placement> of_index = items.placements(), of_source = items.placements();
    for (int axis = 0; axis < std::ssize(of_source); ++axis) {
      const Placement held = table.placements()[axis], own = items.placements()[axis];
      if (own.is_cut()) {
        of_source[axis] = own.with_dim(own.dim() + first);
        if (rule.gather.inputs[1][own.dim()].broadcast) of_index[axis] = Replicate();
        if (held.is_replicate() && given.mesh_shape().size(axis) > 1)
          table = with_placement(table, only(axis), Partial());
      } else if (held.is_partial()) {
        of_source[axis] = held;
      } else if (cuts_rows(rule, held)) {
        of_source[axis] = held.with_dim(rule.gather.inputs[0][held.dim()].label);
      }
    }
    const MeshShape& mesh = given.mesh_shape();
    return {{adds_to_table_ ? table : given,
             {mesh, signature.inputs[1].global_shape(), of_index},
             {mesh, signature.inputs[2].global_shape(), of_source}},
            table};
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space space) const override {
    const Sharding& table = shardings.result;
    Addressing how = how_;
    how.dim = shapes::existing_dim(how.dim, table.global_shape());
    if ((how.by_element ? most_elements(table) : longest_extent(table, how.dim)) >
        RowExchange::most_rows) {
      throw ShardingError(
          "a rank would hold 2^31 or more of the places to add to; cut the tensor among more "
          "ranks");
    }
    return std::make_unique<ScatterKernel>(
        Lookup(how, table, shardings.inputs[2], shardings.inputs[1].dims(), true), types[0],
        adds_to_table_, space);
  }

  Value gradient(std::span<const Value> inputs, const Value& /*result*/,
                 const Value& result_gradient, int input) const override {
    if (input == 2) return record(gather_operation(how_), {result_gradient, inputs[1]});
    return input == 0 && adds_to_table_ ? result_gradient : Value();
  }

 private:
  bool cuts_rows(const ItemRule& rule, const Placement& of_table) const {
    return !how_.by_element && of_table.is_cut() && of_table.dim() != rule.dim;
  }

  /// Those of the source or else of the index, on the dims that number the items. Where the table
  /// is `R`, cut items make it `P`, unless gathering them sends less than reducing it would.
  Sharding cuts_of_items(const ItemRule& rule, const Sharding& table,
                         const Signature& signature) const {
    const Sharding &index = signature.inputs[1], &source = signature.inputs[2];
    Sharding items = cuts_of_dims(source, how_.by_element ? 0 : rule.dim, index.dims());
    if (!how_.by_element && std::ranges::none_of(items.placements(), &Placement::is_cut))
      items = without_partials(index);
    const bool gathers = is_16_bit_float(signature.types[0]) ||
                         (!signature.policy.only_if_needed && source.elements() < table.elements());
    Axes whole = 0;
    for (int axis = 0; axis < table.mesh_shape().axes(); ++axis) {
      const Placement& held = table.placements()[axis];
      if (cuts_rows(rule, held) || (held.is_replicate() && gathers)) whole |= only(axis);
    }
    return with_placement(items, whole, Replicate());
  }

  Addressing how_;
  bool adds_to_table_;
};

}  // namespace

OperationPtr scatter_operation(Addressing how, bool adds_to_table) {
  return std::make_shared<Scatter>(how, adds_to_table);
}

}  // namespace indexing

OperationPtr index_add_operation(int dim) {
  return indexing::scatter_operation({dim, false}, true);
}

}  // namespace ostraka::detail

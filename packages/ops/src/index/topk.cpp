#include <ostraka/ops/indexing.hpp>

#include "along_lines.hpp"
#include "locator.hpp"
#include "shape/shape_operation.hpp"
#include "sharding/fit_cuts.hpp"
#include "view/engine/move_form.hpp"

namespace ostraka {
namespace detail::indexing {

/// Local and global indices ascend together, so the lists stay sorted.
struct ToGlobalCandidates {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (lists[i].index >= 0) lists[i].index = map.global(dim, lists[i].index);
  }

  Candidate* lists;
  IndexMap map;
  int dim;
};

namespace {

struct TopWork : LineWork {
  TopWork(const LineCuts& cuts, const PieceCall& call, std::int64_t k, bool is_kept)
      : LineWork(cuts, call, is_kept),
        selection(call.result.space(), k),
        map(call.inputs[0]->index_map()) {}

  Selection selection;
  IndexMap map;
};

class TopIndicesKernel final : public PieceKernel {
 public:
  TopIndicesKernel(LineCuts cuts, std::int64_t k, bool largest)
      : cuts_(std::move(cuts)), k_(k), largest_(largest) {}

  void run(const Execution& exec, const PieceCall& call) override {
    const Launcher launcher(exec, math::runs_on_device(call));
    const Lines lines = cuts_.lines(call);
    const std::int64_t count = lines.count * k_;
    if (count == 0) return;
    const auto select = [&](TopWork& work) {
      Candidate* best = work.buffers.reserve<Candidate>((work.exchange ? 3 : 1) * count);
      work.selection.select(launcher, lines, largest_, best);
      if (work.exchange) {
        launcher.for_each("ostraka::topk", count, sizeof(Candidate),
                          ToGlobalCandidates{best, work.map, cuts_.dim});
        Candidate *const received = best + count, *merged = received + count;
        const int ranks = work.exchange->group().size(), me = work.exchange->group().me;
        for (int span = 1; span < ranks; span *= 2, std::swap(best, merged)) {
          work.exchange->connect((me + span) % ranks, (me - span + ranks) % ranks);
          work.exchange->send(exec, RowArray::dense(best, sizeof(Candidate), count),
                              RowArray::dense(received, sizeof(Candidate), count));
          work.selection.merge(launcher, lines.count, best, received, merged);
        }
      }
      work.selection.write_indices(launcher, lines, best);
    };
    work_.use(launcher, select, cuts_, call, k_, false);
  }

  std::vector<ImplicitMove> exchanges() const override {
    return k_ == 0 ? std::vector<ImplicitMove>()
                   : cuts_.exchanges(k_ * std::int64_t{sizeof(Candidate)});
  }
  void reserve(const PieceCall& call) override { work_.keep(cuts_, call, k_, true); }

 private:
  LineCuts cuts_;
  std::int64_t k_;
  bool largest_;
  CallWork<TopWork> work_;
};

class TopIndices final : public PieceOperation {
 public:
  TopIndices(std::int64_t k, int dim, bool largest) : k_(k), dim_(dim), largest_(largest) {}

  std::string name() const override {
    return shapes::call_name("topk", {k_, dim_}) + (largest_ ? "" : " smallest");
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    const int dim = shapes::existing_dim(dim_, shapes[0]);
    if (k_ < 0 || k_ > shapes[0][dim])
      throw ShardingError("k must be from 0 to the dim's extent, " +
                          std::to_string(shapes[0][dim]));
    DimRule rule = shapes::same_dims(shapes[0]);
    rule.extents[dim] = k_;
    rule.coupled = std::uint64_t{1} << dim;
    return rule;
  }
  int result_dims(std::span<const Extents> shapes) const override {
    return static_cast<int>(shapes[0].size());
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    return formula<formulas::Position>().of(types[0]).types[result_tensor];
  }
  Linearity linearity() const override { return Linearity::none; }

  Shardings shardings(const Signature& signature) const override {
    const Extents shape = result_shape(signature.shapes());
    const Sharding rows = without_partials(signature.inputs[0]);
    const Axes axes = axes_cutting(rows.placements(), shapes::existing_dim(dim_, shape));
    return {{rows},
            {rows.mesh_shape(), shape, with_placement(rows, axes, Replicate()).placements()}};
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> /*types*/,
                                            Space /*space*/) const override {
    const Sharding& rows = shardings.inputs[0];
    return std::make_unique<TopIndicesKernel>(
        LineCuts(rows, shapes::existing_dim(dim_, rows.global_shape())), k_, largest_);
  }

  Value gradient(std::span<const Value> /*inputs*/, const Value& /*result*/,
                 const Value& /*result_gradient*/, int /*input*/) const override {
    return {};
  }

 private:
  std::int64_t k_;
  int dim_;
  bool largest_;
};

}  // namespace
}  // namespace detail::indexing

TopK<AnyShardedView> detail::run_topk(const Execution& exec, const AnyShardedView& x,
                                      std::int64_t k, int dim, bool largest) {
  const AnyShardedView whole =
      x.sharding().has_partial() ? run_on(exec, nullptr, clone_operation(false), x) : x;
  AnyShardedView indices = run_on(
      exec, nullptr, OperationPtr(std::make_shared<indexing::TopIndices>(k, dim, largest)), whole);
  return {run_on(exec, nullptr, indexing::gather_operation({dim, true, true}), whole, indices),
          std::move(indices)};
}

TopK<AnyShardedView> topk(const AnyShardedView& x, std::int64_t k, int dim, bool largest) {
  return detail::run_topk({}, x, k, dim, largest);
}

TopK<Value> topk(const Value& x, std::int64_t k, int dim, bool largest) {
  const Value indices =
      detail::record(std::make_shared<detail::indexing::TopIndices>(k, dim, largest), {x});
  return {detail::record(detail::indexing::gather_operation({dim, true, true}), {x, indices}),
          indices};
}

}  // namespace ostraka

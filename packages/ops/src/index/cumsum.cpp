#include <ostraka/ops/indexing.hpp>

#include "along_lines.hpp"
#include "propagation.hpp"
#include "shape/carry.hpp"
#include "shape/shape_operation.hpp"

namespace ostraka::detail {
namespace indexing {
namespace {

struct CumsumWork : LineWork {
  CumsumWork(const LineCuts& cuts, const PieceCall& call, bool is_kept)
      : LineWork(cuts, call, is_kept), sum(call.result.space()) {}

  RunningSum sum;
};

class CumsumKernel final : public PieceKernel {
 public:
  CumsumKernel(LineCuts cuts, ElementType type, bool backward)
      : cuts_(std::move(cuts)), total_type_(RunningSum::total_type(type)), backward_(backward) {}

  bool works_in_place() const override { return true; }

  void run(const Execution& exec, const PieceCall& call) override {
    const Launcher launcher(exec, math::runs_on_device(call));
    const Lines lines = cuts_.lines(call);
    if (lines.count == 0) return;
    const auto sum = [&](CumsumWork& work) {
      std::byte* const totals =
          work.exchange ? work.buffers.reserve(3 * lines.count * total_type_.bytes) : nullptr;
      work.sum.add_up(launcher, lines, backward_, totals);
      work.sum.write(launcher, lines, backward_,
                     work.exchange
                         ? sum_earlier_ranks(exec, launcher, *work.exchange, totals, lines.count)
                         : nullptr);
    };
    work_.use(launcher, sum, cuts_, call, false);
  }

  std::vector<ImplicitMove> exchanges() const override {
    return cuts_.exchanges(total_type_.bytes);
  }
  void reserve(const PieceCall& call) override { work_.keep(cuts_, call, true); }

 private:
  /// After a round, `totals` covers this rank and twice as many before it. Null on the first rank.
  const std::byte* sum_earlier_ranks(const Execution& exec, const Launcher& launcher,
                                     RowExchange& exchange, std::byte* totals,
                                     std::int64_t lines) const {
    std::byte *const earlier = totals + lines * total_type_.bytes, *const received =
                                                                       earlier +
                                                                       lines * total_type_.bytes;
    const auto add = [&](std::byte* to, const std::byte* from) {
      constexpr std::int64_t stride = 1;
      const auto array = [&](const std::byte* data) {
        return PassArray{{const_cast<std::byte*>(data), total_type_}, {&lines, 1}, &stride};
      };
      Pass pass = make_pass(formula<formulas::Add>(total_type_), std::array{array(to), array(from)},
                            array(to));
      run_pass(launcher, pass);
    };
    const int ranks = exchange.group().size(), me = exchange.group().me;
    const auto if_member = [&](int position) {
      return position >= 0 && position < ranks ? position : -1;
    };
    const int onward = backward_ ? -1 : 1;
    for (int span = 1; span < ranks; span *= 2) {
      exchange.connect(if_member(me + onward * span), if_member(me - onward * span));
      std::byte* const landing = span == 1 ? earlier : received;
      exchange.send(exec, RowArray::dense(totals, total_type_.bytes, lines),
                    RowArray::dense(landing, total_type_.bytes, lines));
      if (exchange.arrivals() == 0) continue;
      add(totals, landing);
      if (span > 1) add(earlier, landing);
    }
    return if_member(me - onward) < 0 ? nullptr : earlier;
  }

  LineCuts cuts_;
  ElementType total_type_;
  bool backward_;
  CallWork<CumsumWork> work_;
};

class Cumsum final : public PieceOperation {
 public:
  Cumsum(int dim, bool backward) : dim_(dim), backward_(backward) {}

  std::string name() const override {
    return shapes::call_name(backward_ ? "cumsum_backward" : "cumsum", {dim_});
  }

  DimRule dim_rule(std::span<const Extents> shapes) const override {
    DimRule rule = shapes::same_dims(shapes[0]);
    rule.coupled = std::uint64_t{1} << shapes::existing_dim(dim_, shapes[0]);
    return rule;
  }

  ElementType result_type(std::span<const ElementType> types) const override {
    return formula<formulas::Add>().result_for(types[0]);
  }
  Linearity linearity() const override { return Linearity::in_all_at_once; }

  /// The cuts stay, unless a rank's indices along the dim have gaps.
  Shardings shardings(const Signature& signature) const override {
    const Extents& shape = signature.inputs[0].global_shape();
    const int dim = shapes::existing_dim(dim_, shape);
    Sharding rows = propagate(*this, shapes::same_dims(shape), signature).result;
    if (!std::ranges::all_of(state_of(rows).cuts[dim], &AxisCut::contiguous)) {
      rows = {rows.mesh_shape(), shape, shapes::with_plain_cuts(rows.placements(), dim)};
    }
    return {{rows}, rows};
  }

  std::unique_ptr<PieceKernel> piece_kernel(const Shardings& shardings,
                                            std::span<const ElementType> types,
                                            Space /*space*/) const override {
    const Sharding& rows = shardings.result;
    return std::make_unique<CumsumKernel>(
        LineCuts(rows, shapes::existing_dim(dim_, rows.global_shape())), types[0], backward_);
  }

  Value gradient(std::span<const Value> /*inputs*/, const Value& /*result*/,
                 const Value& result_gradient, int /*input*/) const override {
    return record(std::make_shared<Cumsum>(dim_, !backward_), {result_gradient});
  }

 private:
  int dim_;
  bool backward_;
};

}  // namespace
}  // namespace indexing

OperationPtr cumsum_operation(int dim) { return std::make_shared<indexing::Cumsum>(dim, false); }

}  // namespace ostraka::detail

#include "table_maker.hpp"

#include <algorithm>

#include "arrived_choices.hpp"
#include "comm/changing_peers.hpp"
#include "plan/planner.hpp"

namespace ostraka::detail::experts {
namespace {

/// About what a kernel reads and writes for each.
constexpr std::int64_t bytes_for_choice = 32;
/// An expert and a weight, in the widest types.
constexpr std::int64_t routing_bytes = 16;

ScratchBuffer for_kernels(const DispatchForm& form) {
  return scratch_for_kernels(form.uses_device());
}
ScratchBuffer for_both(const DispatchForm& form) { return scratch_for_both(form.uses_device()); }

}  // namespace

TableMaker::Exchanged::Exchanged(const DispatchForm& form)
    : routing(for_both(form)),
      runs(for_both(form)),
      messages(for_both(form)),
      arrived(for_both(form)),
      totals(for_both(form)),
      offsets(for_both(form)) {
  totals.reserve<TableTotals>(1);
  offsets.reserve<std::int64_t>(std::ssize(form.local_experts) + 1);
}

TableMaker::TableMaker(const DispatchForm& form)
    : form_(form),
      any_routing_(whole_tile(2, {form.token_limit, form.options.k})),
      numbering_(form.uses_device()),
      exchanged_(form),
      experts_(for_kernels(form)),
      routing_(for_kernels(form)),
      sent_(for_kernels(form)),
      arrived_(for_kernels(form)),
      rows_(for_kernels(form)) {
  if (form.uses_device()) TileQueue::prepare_device_tables();
  const Index experts = form.options.experts, holders = Index(form.holders.size());
  std::vector<Index> of_experts(form.holder_of.begin(), form.holder_of.end());
  of_experts.insert(of_experts.end(), form.place_on_rank.begin(), form.place_on_rank.end());
  auto* const tables = experts_.reserve<Index>(2 * std::int64_t{experts} + holders + 2);
  const Launcher launcher(Execution(), form.uses_device());
  launcher.copy(tables, of_experts.data(), std::ssize(of_experts) * sizeof(Index));
  launcher.finish();
  sorted_ = {form.options.k, experts, holders, form.own_holder, tables, tables + experts};
  sorted_.first_visits = tables + 2 * std::int64_t{experts};

  const int prepared = std::min(form.ranks, ChangingPeers::largest_prepared_group);
  reserve_sent(form.most_tokens() * form.options.k);
  reserve_arrived(form.most_rows() / form.ranks * prepared, prepared);
}

void TableMaker::reserve_sent(std::int64_t choices) {
  numbering_.reserve(choices);
  exchanged_.runs.reserve<KeyRun>(std::min<std::int64_t>(choices, sorted_.holders + 2) + 1);
  exchanged_.messages.reserve<Choice>(choices);
  if (has_device) exchanged_.routing.reserve(choices * routing_bytes);
  routing_.reserve(choices * routing_bytes);
  sorted_.count = choices;
  sorted_.keys = sent_.reserve<Index>(3 * choices);
  sorted_.slots = sorted_.keys + choices;
  sorted_.visits = sorted_.slots + choices;
}

void TableMaker::reserve_arrived(std::int64_t choices, std::int64_t sources) {
  const std::int64_t starts = (sources + 1) * std::int64_t{sizeof(SourceStart)};
  const std::int64_t bytes =
      form_.uses_device() ? starts + choices * std::int64_t{sizeof(Choice)} : 0;
  numbering_.reserve(choices);
  exchanged_.arrived.reserve(std::max(starts, bytes));
  arrived_.reserve(bytes);
  rows_.reserve<Index>(2 * choices);
}

void TableMaker::open(const Execution& exec, bool host_reads_routing) {
  kernels_.open(exec, form_.uses_device(), host_reads_routing);
}

void TableMaker::wait() {
  if (launcher().on_device()) fence(launcher().device());
}

template <class T>
const T* TableMaker::convert(const Matrix& from, std::int64_t offset_bytes) {
  const bool on_device = form_.on_device(from.space);
  ScratchBuffer& buffer = has_device && !on_device ? exchanged_.routing : routing_;
  std::byte* const to = buffer.reserve(0) + offset_bytes;
  const TileOperand source{
      from.data, from.type, Side::source, {from.row_stride, from.column_stride}};
  const TileOperand target{to, element_type_of<T>, Side::target, {from.columns, 1}};
  kernels_.run(
      on_device,
      {any_routing_, Window{{}, {from.rows, from.columns}}, target, {&source, 1}, {}, false});
  return reinterpret_cast<const T*>(to);
}

TableMaker::Outgoing TableMaker::sort(const Matrix& experts, const Matrix& weights) {
  const std::int64_t choices = experts.rows * form_.options.k;
  reserve_sent(choices);
  if (choices == 0) return {};
  sorted_.experts = convert<std::int64_t>(experts, 0);
  sorted_.weights = convert<double>(weights, choices * std::int64_t{sizeof(std::int64_t)});
  kernels_.launch();

  auto* const runs = exchanged_.runs.reserve<KeyRun>(0);
  auto* const messages = exchanged_.messages.reserve<Choice>(0);
  auto* const totals = exchanged_.totals.reserve<TableTotals>(0);
  launcher().for_each("ostraka::route", choices, bytes_for_choice, FindKeys{sorted_});
  numbering_.sort(launcher(), sorted_.keys, choices, sorted_.holders + 2, sorted_.slots);
  numbering_.scan(launcher(), choices + 1, NumberVisits{sorted_, runs, totals});
  launcher().for_each("ostraka::route", choices, bytes_for_choice, WriteChoices{sorted_, messages});
  form_.on_device(experts.space) || form_.on_device(weights.space) ? kernels_.flush() : wait();
  return {{runs, std::size_t(totals->key_runs)}, messages};
}

void TableMaker::fill(BatchState& batch, const Choice* arrived, Index own_visits) {
  reserve_arrived(batch.choices.total(), std::ssize(batch.sources));
  fill_token_tables(batch, own_visits);
  fill_row_tables(batch, arrived);
  wait();
  const TableTotals& totals = *exchanged_.totals.reserve<TableTotals>(0);
  batch.parking_places = totals.parking_places;
  batch.home_tokens = totals.home_tokens;
  batch.parked_tokens = totals.parked_tokens;
  std::copy_n(exchanged_.offsets.reserve<std::int64_t>(0), batch.offsets.size(),
              batch.offsets.begin());
}

void TableMaker::fill_token_tables(const BatchState& batch, Index own_visits) {
  const Tables& tables = batch.tables;
  auto* const totals = exchanged_.totals.reserve<TableTotals>(0);
  numbering_.scan(launcher(), batch.tokens + 1,
                  NumberPlaces{sorted_, batch.tokens, tables,
                               tables.visit_begin + batch.visits.first(batch.own_source),
                               Index(batch.choices.first(batch.own_source)), totals});
  numbering_.scan(launcher(), batch.tokens + 1, ListTokens{sorted_, batch.tokens, tables, totals});
  launcher().for_each("ostraka::route", sorted_.count, bytes_for_choice,
                      ListParcels{sorted_, tables, own_visits});
}

void TableMaker::fill_row_tables(const BatchState& batch, const Choice* arrived) {
  const Tables& tables = batch.tables;
  const std::int64_t rows = batch.choices.total(), experts = std::ssize(form_.local_experts);
  const auto sources = int(batch.sources.size());
  auto* starts = exchanged_.arrived.reserve<SourceStart>(0);
  for (int source = 0; source <= sources; ++source)
    starts[source] = {Index(batch.choices.first(source)), Index(batch.visits.first(source))};
  if (launcher().on_device()) {
    const Choice* const end =
        std::copy_n(arrived, rows, reinterpret_cast<Choice*>(starts + sources + 1));
    launcher().copy(arrived_.reserve(0), starts,
                    reinterpret_cast<const std::byte*>(end) - reinterpret_cast<std::byte*>(starts));
    starts = arrived_.reserve<SourceStart>(0);
    arrived = reinterpret_cast<const Choice*>(starts + sources + 1);
  }

  Index* const keys = rows_.reserve<Index>(0);
  Index* const order = keys + rows;
  launcher().for_each("ostraka::route", rows + 1, bytes_for_choice,
                      ReadArrivals{arrived, starts, sources, batch.own_source, keys, tables});
  numbering_.sort(launcher(), keys, rows, Index(experts), order);
  launcher().for_each("ostraka::route", rows, bytes_for_choice,
                      NumberRows{order, tables.choice_row});
  launcher().for_each(
      "ostraka::route", experts + 1, bytes_for_choice,
      FindOffsets{keys, order, rows, tables.offsets, exchanged_.offsets.reserve<std::int64_t>(0)});
}

}  // namespace ostraka::detail::experts

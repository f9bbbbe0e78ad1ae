#include "router.hpp"

#include <algorithm>
#include <limits>

#include "matrix_checks.hpp"

namespace ostraka::detail::experts {

Router::Router(std::shared_ptr<const DispatchForm> form)
    : form_(std::move(form)),
      router_(RowGroup(form_->group), "route", form_->describe(),
              form_->most_tokens() * form_->options.k * std::int64_t{sizeof(Choice)}),
      tables_(*form_) {
  destinations_.reserve(form_->most_tokens() > 0 ? form_->holders.size() : 1);
}

void Router::route(const Execution& exec, const Matrix& experts, const Matrix& weights,
                   BatchState& batch) {
  const std::unique_ptr<TableMaker, void (*)(TableMaker*)> lets_go_of_instance(
      &tables_, [](TableMaker* open) { open->close(); });
  batch.serial = router_.route([&](SparseExchange& exchange) {
    check(experts, weights, batch);
    tables_.open(exec, !form_->on_device(experts.space) || !form_->on_device(weights.space));
    const TableMaker::Outgoing outgoing = tables_.sort(experts, weights);
    list_destinations(outgoing.runs);
    write_choices(exchange, outgoing.messages);
  });
  const auto* arrived = reinterpret_cast<const Choice*>(router_.outcome().received().data());
  try {
    batch.tokens = experts.rows;
    list_ranks(batch, arrived);
    batch.lay_out();
    tables_.fill(batch, arrived, destinations_[batch.own_destination].visits);
  } catch (...) {
    batch.clear();
    throw;
  }
  batch.count_choices(*form_->traffic());
}

void Router::check(const Matrix& experts, const Matrix& weights, const BatchState& batch) const {
  require_batch_of(*form_, "route", &batch);
  const std::int64_t most = form_->options.max_tokens.value_or(form_->token_limit);
  if (experts.rows > most) {
    throw ShardingError(
        "route: " + std::to_string(experts.rows) + " tokens are more than " + std::to_string(most) +
        (form_->options.max_tokens ? "; raise max_tokens" : "; route fewer at once"));
  }
  const Argument indices{"route", "experts", experts};
  const Argument gates{"route", "weights", weights};
  indices.require_shape(experts.rows, form_->options.k);
  gates.require_shape(experts.rows, form_->options.k);
  if (experts.rows == 0) return;
  if (experts.type.kind < ElementKind::int8 || experts.type.kind > ElementKind::uint64) {
    indices.refuse("hold integers");
  }
  gates.require_float();
}

void Router::list_destinations(std::span<const KeyRun> runs) {
  const DispatchOptions& options = form_->options;
  const auto dropped = Index(form_->holders.size());
  if (!runs.empty() && runs.back().key > dropped) {
    const KeyRun& bad = runs.back();
    throw ShardingError("route: choice " + std::to_string(bad.slot % options.k) + " of token " +
                        std::to_string(bad.slot / options.k) + " is expert " +
                        std::to_string(bad.expert) + "; it must be from 0 to " +
                        std::to_string(options.experts - 1) + ", or -1 if it is dropped");
  }
  destinations_.clear();
  for (const KeyRun& run : runs) {
    const KeyRun& next = (&run)[1];
    if (run.key == dropped) break;
    destinations_.push_back(
        {run.key, next.first_visit - run.first_visit, next.first_choice - run.first_choice});
  }
  const auto own =
      std::ranges::lower_bound(destinations_, form_->own_holder, {}, &Destination::holder);
  if (own == destinations_.end() || own->holder != form_->own_holder)
    destinations_.insert(own, {form_->own_holder, 0, 0});
}

void Router::write_choices(SparseExchange& exchange, const Choice* messages) {
  std::int64_t choices = 0;
  for (const Destination& to : destinations_) {
    exchange.add(form_->holders[to.holder], to.choices * std::int64_t{sizeof(Choice)});
    choices += to.choices;
  }
  std::copy_n(messages, choices, reinterpret_cast<Choice*>(exchange.room()));
}

void Router::list_ranks(BatchState& batch, const Choice* arrived) const {
  batch.forget_ranks();
  for (const Destination& to : destinations_)
    batch.add_destination(form_->holders[to.holder], to.visits, to.choices);
  for (const SparseExchange::Share& source : router_.outcome().sources()) {
    const std::int64_t choices = source.bytes / std::int64_t{sizeof(Choice)};
    arrived += choices;
    batch.add_source(source.position, choices > 0 ? arrived[-1].visit + 1 : 0, choices);
  }
  if (batch.choices.total() + batch.tokens > std::numeric_limits<Index>::max()) {
    throw Error("route: this rank would get " + std::to_string(batch.choices.total()) +
                " rows, which with its tokens are 2^31 or more; route fewer at once");
  }
}

}  // namespace ostraka::detail::experts

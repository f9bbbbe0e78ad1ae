#include "router.hpp"

#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/plan/detail/planner.hpp>

#include "matrix_checks.hpp"

namespace ostraka::detail::experts {

Router::Router(std::shared_ptr<const DispatchForm> form)
    : form_(std::move(form)),
      form_hash_(std::hash<std::string>()(form_->describe()) | 1U),
      exchange_(*form_),
      any_routing_(
          whole_tile(2, {std::max<std::int64_t>(form_->token_limit, 1), form_->options.k})),
      told_(form_->ranks),
      heard_(form_->ranks),
      cursors_(form_->ranks) {
  const std::int64_t choices = form_->most_tokens() * form_->options.k;
  expert_memory_.reserve<std::int64_t>(choices);
  weight_memory_.reserve<double>(choices);
  outgoing_.reserve<Choice>(choices);
  incoming_.reserve<Choice>(form_->most_rows());
  token_parcels_.reserve(std::min(form_->options.k, form_->ranks));
  if (form_->uses_device()) KernelQueue::prepare_device_tables();
}

void Router::route(const Execution& exec, const Matrix& experts, const Matrix& weights,
                   BatchState& batch) {
  std::exception_ptr fault;
  try {
    check(experts, weights, batch);
    read(exec, experts, weights);
    count();
  } catch (const Error&) {
    fault = std::current_exception();
  }
  exchange_counts(fault);
  try {
    exchange_choices(batch);
  } catch (const Error&) {
    outgoing_.leak();
    incoming_.leak();
    batch.clear();
    throw;
  }
  batch.upload(exec.device);
}

void Router::exchange_choices(BatchState& batch) {
  const int me = form_->me;
  batch.serial = heard_[0].serial;
  batch.tokens = tokens_;
  batch.parcels.assign([&](int rank) { return rank == me ? 0 : told_[rank].visits; });
  batch.sent_choices.assign([&](int rank) { return told_[rank].choices; });
  batch.visits.assign([&](int rank) { return rank == me ? tokens_ : heard_[rank].visits; });
  batch.choices.assign([&](int rank) { return heard_[rank].choices; });
  batch.lay_out();

  Choice* const outgoing = outgoing_.reserve<Choice>(batch.sent_choices.total());
  Choice* const incoming = incoming_.reserve<Choice>(batch.choices.total());
  sort_choices(batch, outgoing);
  const auto shares_of = [](Choice* all, const Shares& shares) {
    return [all, &shares](int rank) {
      return std::span(all + shares.first(rank), static_cast<std::size_t>(shares.count(rank)));
    };
  };
  exchange_.run(shared_from_this(), form_->traffic(), shares_of(outgoing, batch.sent_choices),
                shares_of(incoming, batch.choices));
  batch.seat(incoming);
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

void Router::read(const Execution& exec, const Matrix& experts, const Matrix& weights) {
  const std::int64_t k = form_->options.k;
  tokens_ = experts.rows;
  if (tokens_ == 0) return;
  experts_ = expert_memory_.reserve<std::int64_t>(tokens_ * k);
  weights_ = weight_memory_.reserve<double>(tokens_ * k);
  const auto convert = [&]<class T>(const Matrix& from, T* to) {
    const Operand source{from.data, from.type, Side::source, {from.row_stride, from.column_stride}};
    const Operand target{
        reinterpret_cast<std::byte*>(to), element_type_of<T>, Side::target, {k, 1}};
    kernels_.run(form_->on_device(from.space),
                 {any_routing_, Window{{}, {tokens_, k}}, target, {&source, 1}, {}, false});
  };
  kernels_.open(exec, true, form_->uses_device(), true);
  convert(experts, experts_);
  convert(weights, weights_);
  kernels_.flush();
  kernels_.close();
}

void Router::count() {
  const DispatchOptions& options = form_->options;
  std::fill(cursors_.begin(), cursors_.end(), Cursor{});
  for (std::int64_t token = 0; token < tokens_; ++token) {
    for (int j = 0; j < options.k; ++j) {
      const std::int64_t expert = experts_[token * options.k + j];
      if (expert == -1) continue;
      if (expert < 0 || expert >= options.experts) {
        throw ShardingError("route: choice " + std::to_string(j) + " of token " +
                            std::to_string(token) + " is expert " + std::to_string(expert) +
                            "; it must be from 0 to " + std::to_string(options.experts - 1) +
                            ", or -1 if it is dropped");
      }
      cursors_[options.expert_ranks[expert]].add(token);
    }
  }
}

void Router::exchange_counts(const std::exception_ptr& fault) {
  ++serial_;
  for (int rank = 0; rank < form_->ranks; ++rank) {
    told_[rank] = {fault ? 0 : form_hash_, serial_, cursors_[rank].visits, cursors_[rank].choices};
  }
  exchange_.run(
      shared_from_this(), nullptr, [&](int rank) { return std::span(&told_[rank], 1); },
      [&](int rank) { return std::span(&heard_[rank], 1); });
  const auto agrees = [&](const Counts& counts) { return counts.form_hash == form_hash_; };
  if (std::all_of(heard_.begin(), heard_.end(), agrees)) return;
  // Every rank has now seen that something is wrong, so they can take the time to say what.
  agree_on(form_->group, "route", [&] {
    if (fault) std::rethrow_exception(fault);
    return form_->describe();
  });
}

void Router::sort_choices(BatchState& batch, Choice* outgoing) {
  const DispatchOptions& options = form_->options;
  const Tables& tables = batch.host;
  std::fill(cursors_.begin(), cursors_.end(), Cursor{});
  std::int64_t next_dropped = batch.sent_choices.total();
  Index places = 0;
  batch.home_tokens = batch.parked_tokens = 0;
  tables.place_begin[0] = 0;
  for (Index token = 0; token < tokens_; ++token) {
    token_parcels_.clear();
    for (Index slot = token * options.k; slot < (token + 1) * options.k; ++slot) {
      const std::int64_t expert = experts_[slot];
      if (expert < 0) {
        tables.choice_slot[next_dropped++] = slot;
        continue;
      }
      const int rank = options.expert_ranks[expert];
      Cursor& cursor = cursors_[rank];
      const bool is_first = cursor.add(token);
      const Index visit = rank == form_->me ? token : cursor.visits - 1;
      if (is_first && rank != form_->me)
        token_parcels_.push_back(batch.parcels.first(rank) + visit);
      const std::int64_t choice = batch.sent_choices.first(rank) + cursor.choices - 1;
      outgoing[choice] = {form_->place_on_rank[expert], visit, weights_[slot]};
      tables.choice_slot[choice] = slot;
    }

    const bool parked = token_parcels_.size() > 1;
    for (const std::int64_t parcel : token_parcels_) {
      tables.parcel_token[parcel] = token;
      tables.parcel_sole_token[parcel] = parked ? -1 : token;
      tables.parcel_place[parcel] = parked ? places++ : -1;
    }
    tables.place_begin[token + 1] = places;
    if (parked) tables.parked_tokens[batch.parked_tokens++] = token;
    if (token_parcels_.empty()) tables.home_tokens[batch.home_tokens++] = token;
  }
}

}  // namespace ostraka::detail::experts

#include "batch_state.hpp"

#include <ostraka/sharding/error.hpp>

#include "kernels/launch/launcher.hpp"

namespace ostraka::detail {
namespace experts {
namespace {

/// Returns the bytes that the tables take. With memory, it also points them into that.
std::int64_t place_tables(const DispatchForm& form, const TableSizes& sizes, std::byte* memory,
                          Tables& tables) {
  std::int64_t used = 0;
  const auto place = [&]<class T>(T*& table, std::int64_t count) {
    if (memory != nullptr) table = reinterpret_cast<T*>(memory + used);
    used += count * std::int64_t{sizeof(T)};
  };
  place(tables.offsets, std::ssize(form.local_experts) + 1);
  place(tables.choice_weight, sizes.choices);
  place(tables.choice_row, sizes.choices);
  place(tables.visit_begin, sizes.visits + 1);
  place(tables.choice_slot, sizes.tokens * form.options.k);
  place(tables.parcel_token, sizes.parcels);
  place(tables.parcel_sole_token, sizes.parcels);
  place(tables.parcel_place, sizes.parcels);
  place(tables.place_begin, sizes.tokens + 1);
  place(tables.home_tokens, sizes.tokens);
  place(tables.parked_tokens, sizes.tokens);
  return used;
}

const BatchState& routed(const std::shared_ptr<BatchState>& state) {
  if (!state) throw Error("this RoutedBatch is empty; pass it to Dispatcher::route first");
  return *state;
}

}  // namespace
}  // namespace experts

BatchState::BatchState(std::shared_ptr<const experts::DispatchForm> dispatch_form)
    : form(std::move(dispatch_form)),
      offsets(form->local_experts.size() + 1),
      memory_(memory_of(form->table_space()), "ostraka::routing") {
  const std::size_t most_ranks = form->most_tokens() > 0 ? form->ranks : 1;
  for (std::vector<int>* positions : {&destinations, &sources}) positions->reserve(most_ranks);
  for (Shares* shares : {&parcels, &sent_choices, &visits, &choices}) {
    shares->reserve(most_ranks);
  }
  const experts::TableSizes most{form->most_tokens(), form->most_parcels(),
                                 form->most_tokens() * form->ranks, form->most_rows()};
  const std::int64_t bytes = experts::place_tables(*form, most, nullptr, tables);
  memory_.reserve(bytes);
  if (form->uses_device()) host_memory_.reserve(bytes);
  clear();
}

void BatchState::clear() {
  tokens = home_tokens = parked_tokens = parking_places = 0;
  forget_ranks();
  add_destination(form->me, 0, 0);
  add_source(form->me, 0, 0);
  lay_out();
  std::ranges::fill(offsets, 0);
  fill_with_zeros(memory_of(form->table_space()), memory_.reserve(0),
                  experts::place_tables(*form, sizes(), nullptr, tables));
}

void BatchState::forget_ranks() {
  destinations.clear();
  sources.clear();
  for (Shares* shares : {&parcels, &sent_choices, &visits, &choices}) shares->clear();
}

void BatchState::add_destination(int position, std::int64_t its_tokens, std::int64_t its_choices) {
  if (position == form->me) own_destination = static_cast<int>(destinations.size());
  destinations.push_back(position);
  parcels.add(position == form->me ? 0 : its_tokens);
  sent_choices.add(its_choices);
}

void BatchState::add_source(int position, std::int64_t its_tokens, std::int64_t its_choices) {
  if (position == form->me) own_source = static_cast<int>(sources.size());
  sources.push_back(position);
  visits.add(position == form->me ? tokens : its_tokens);
  choices.add(its_choices);
}

void BatchState::count_choices(Traffic& traffic) const {
  constexpr std::int64_t bytes = sizeof(experts::Choice);
  traffic.messages += std::ssize(destinations) - 1;
  traffic.bytes_sent += (sent_choices.total() - sent_choices.count(own_destination)) * bytes;
  traffic.bytes_received += (choices.total() - choices.count(own_source)) * bytes;
}

experts::TableSizes BatchState::sizes() const {
  return {tokens, parcels.total(), visits.total(), choices.total()};
}

void BatchState::lay_out() {
  host_tables_.reset();
  const std::int64_t bytes = experts::place_tables(*form, sizes(), nullptr, tables);
  experts::place_tables(*form, sizes(), memory_.reserve(bytes), tables);
}

const experts::Tables& BatchState::host_tables() const {
  if (!form->uses_device()) return tables;
  if (host_tables_) return *host_tables_;
  experts::Tables copy{};
  const std::int64_t bytes = experts::place_tables(*form, sizes(), nullptr, copy);
  experts::place_tables(*form, sizes(), host_memory_.reserve(bytes), copy);
  const Launcher launcher(Execution(), true);
  launcher.copy(copy.offsets, tables.offsets, bytes, Space::device);
  launcher.finish();
  return host_tables_.emplace(copy);
}

}  // namespace ostraka::detail

namespace ostraka {

std::int64_t RoutedBatch::tokens() const { return detail::experts::routed(state_).tokens; }

std::span<const std::int64_t> RoutedBatch::offsets() const {
  return detail::experts::routed(state_).offsets;
}

Kokkos::View<const std::int64_t*> RoutedBatch::device_offsets() const {
  const std::size_t count = offsets().size();
  return Kokkos::View<const std::int64_t*>(state_->tables.offsets, count);
}

}  // namespace ostraka

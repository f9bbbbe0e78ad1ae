#include "batch_state.hpp"

#include <numeric>
#include <ostraka/sharding/error.hpp>

namespace ostraka::detail {
namespace experts {
namespace {

struct TableSizes {
  std::int64_t tokens, parcels, visits, choices;
};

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
    : form(std::move(dispatch_form)) {
  const std::size_t most_ranks = form->most_tokens() > 0 ? form->ranks : 1;
  for (std::vector<int>* positions : {&destinations, &sources}) positions->reserve(most_ranks);
  for (experts::Shares* shares : {&parcels, &sent_choices, &visits, &choices}) {
    shares->reserve(most_ranks);
  }
  const experts::TableSizes most{form->most_tokens(), form->most_parcels(),
                                 form->most_tokens() * form->ranks, form->most_rows()};
  const std::int64_t bytes = experts::place_tables(*form, most, nullptr, host);
  host_memory_.reserve<std::byte>(bytes);
  if (form->uses_device()) device_memory_.reserve<std::byte>(bytes);
  clear();
  upload(nullptr);
}

void BatchState::clear() {
  tokens = home_tokens = parked_tokens = 0;
  forget_ranks();
  add_destination(form->me, 0, 0);
  add_source(form->me, 0, 0);
  lay_out();
  host.place_begin[0] = 0;
  seat(nullptr);
}

void BatchState::forget_ranks() {
  destinations.clear();
  sources.clear();
  for (experts::Shares* shares : {&parcels, &sent_choices, &visits, &choices}) shares->clear();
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

void BatchState::lay_out() {
  const experts::TableSizes sizes{tokens, parcels.total(), visits.total(), choices.total()};
  bytes_ = experts::place_tables(*form, sizes, nullptr, host);
  experts::place_tables(*form, sizes, host_memory_.reserve<std::byte>(bytes_), host);
  device = host;
  if (!form->uses_device()) return;
  experts::place_tables(*form, sizes, device_memory_.reserve<std::byte>(bytes_), device);
}

void BatchState::seat(const experts::Choice* arrived) {
  const std::int64_t local_experts = std::ssize(form->local_experts);
  std::fill_n(host.offsets, local_experts + 1, 0);
  std::fill_n(host.visit_begin, visits.total() + 1, 0);
  for (int source = 0; source < std::ssize(sources); ++source) {
    for (std::int64_t c = choices.first(source); c < choices.first(source + 1); ++c) {
      host.choice_weight[c] = arrived[c].weight;
      host.choice_row[c] = static_cast<experts::Index>(host.offsets[arrived[c].expert + 1]++);
      ++host.visit_begin[visits.first(source) + arrived[c].visit + 1];
    }
  }
  std::partial_sum(host.offsets, host.offsets + local_experts + 1, host.offsets);
  std::partial_sum(host.visit_begin, host.visit_begin + visits.total() + 1, host.visit_begin);
  for (std::int64_t c = 0; c < choices.total(); ++c) {
    host.choice_row[c] += static_cast<experts::Index>(host.offsets[arrived[c].expert]);
  }
}

void BatchState::upload(const Kokkos::DefaultExecutionSpace* exec) {
  if (!form->uses_device()) return;
  const auto instance = exec != nullptr ? *exec : Kokkos::DefaultExecutionSpace();
  Kokkos::deep_copy(
      instance, Kokkos::View<char*, DeviceSpace>(reinterpret_cast<char*>(device.offsets), bytes_),
      Kokkos::View<char*, Kokkos::HostSpace>(reinterpret_cast<char*>(host.offsets), bytes_));
  fence(instance);
}

}  // namespace ostraka::detail

namespace ostraka {

std::int64_t RoutedBatch::tokens() const { return detail::experts::routed(state_).tokens; }

std::span<const std::int64_t> RoutedBatch::offsets() const {
  const detail::BatchState& state = detail::experts::routed(state_);
  return {state.host.offsets, state.form->local_experts.size() + 1};
}

Kokkos::View<const std::int64_t*> RoutedBatch::device_offsets() const {
  const std::size_t count = offsets().size();
  return Kokkos::View<const std::int64_t*>(state_->device.offsets, count);
}

}  // namespace ostraka

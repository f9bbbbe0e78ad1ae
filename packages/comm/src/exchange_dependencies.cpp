// What a round waits for, for probes and stall reports.
#include "exchange.hpp"

namespace ostraka::detail {

bool Exchange::has(const Dependency& message) const {
  return std::ranges::any_of(senders_, [&](const Sender& s) { return s.message() == message; }) ||
         std::ranges::any_of(receivers_, [&](const Receiver& r) { return r.inlet_of(message); });
}

void Exchange::add_sender_dependencies(std::size_t sender, const Earlier& earlier,
                                       Dependencies& list) const {
  if (sender >= senders_.size() || senders_[sender].done()) return;
  if (!senders_[sender].needs_lane()) return list.push_back(senders_[sender].message());
  if (earlier[outward] != nullptr) return earlier[outward]->add_dependencies(list);
  if (sender > first_sender_) add_sender_dependencies(first_sender_, earlier, list);
}

void Exchange::add_receiver_dependencies(std::size_t receiver, const Earlier& earlier,
                                         Dependencies& list) const {
  if (receiver >= receivers_.size()) return;
  // One that waits for its turn is not looked at, so its peers only seem silent.
  if (form_.in_turn) receiver = std::min(receiver, first_receiver_);
  if (!receivers_[receiver].needs_lane()) return receivers_[receiver].add_silent_terms(list);
  if (earlier[inward] != nullptr) return earlier[inward]->add_dependencies(list);
  if (receiver > first_receiver_) add_receiver_dependencies(first_receiver_, earlier, list);
}

void Exchange::add_dependencies(const Earlier& earlier, Dependencies& list) const {
  for (std::size_t i = first_receiver_; i < receivers_.size(); ++i) {
    add_receiver_dependencies(i, earlier, list);
  }
  for (std::size_t i = first_sender_; i < senders_.size(); ++i) {
    add_sender_dependencies(i, earlier, list);
  }
}

Awaited::Stage Exchange::add_dependencies_of(const Dependency& message, const Earlier& earlier,
                                             Dependencies& list) const {
  for (std::size_t i = first_sender_; i < senders_.size(); ++i) {
    if (senders_[i].message() != message || senders_[i].done()) continue;
    add_sender_dependencies(i, earlier, list);
    return Awaited::Stage::under_way;
  }
  for (std::size_t i = first_receiver_; i < receivers_.size(); ++i) {
    const Inlet* inlet = receivers_[i].inlet_of(message);
    if (inlet == nullptr || receivers_[i].done()) continue;
    add_receiver_dependencies(i, earlier, list);
    return inlet->needs_packet() ? Awaited::Stage::needs_packet : Awaited::Stage::under_way;
  }
  return Awaited::Stage::over;
}

}  // namespace ostraka::detail

// How a rank's errors reach the ranks that wait for it. Nobody tells all ranks: each tells a few,
// and answers the probes of the rest.
#include <algorithm>
#include <utility>

#include "endpoint.hpp"

namespace ostraka::detail {

std::vector<Link*> Endpoint::recent_links(const std::function<bool(const Link&)>& wanted) {
  constexpr std::size_t most_told = 32;
  std::vector<Link*> recent;
  for (auto& [peer, link] : links_) {
    if (peer != rank_ && link.last_use > 0 && wanted(link)) recent.push_back(&link);
  }
  if (recent.size() <= most_told) return recent;
  std::nth_element(recent.begin(), recent.begin() + most_told, recent.end(),
                   [](const Link* a, const Link* b) { return a->last_use > b->last_use; });
  recent.resize(most_told);
  return recent;
}

void Endpoint::report(const std::string& trouble, bool explains) {
  if (trouble_.empty() || (explains && !failed_)) trouble_ = trouble;
}

void Endpoint::fail(const std::string& reason) {
  if (std::exchange(failed_, true)) return;
  trouble_ = reason;
  port_.abandon_requests();
  if (outbox_) outbox_->retire();
  try {
    for (Link* link : recent_links([](const Link&) { return true; })) tell_failure(*link);
  } catch (const std::exception&) {
    // MPI or the heap has failed too. The peers' probes and timeouts are left.
  }
}

void Endpoint::tell_failure(Link& link) { tell(link, {.kind = Envelope::Kind::failed}, trouble_); }

void Endpoint::count_error(const RankList& first, const RankList& second, std::string_view what) {
  if (failed_) return;
  auto calls = std::find_if(failed_calls_.begin(), failed_calls_.end(), [&](const auto& known) {
    return known.first == first && known.second == second;
  });
  if (calls == failed_calls_.end()) calls = failed_calls_.insert(calls, {first, second, 0});
  ++calls->count;
  ++errors_;
  for (auto& [peer, link] : links_) link.errors += calls->include(peer) ? 1 : 0;
  last_error_ = what;
  for (Link* link : recent_links([&](const Link& to) { return calls->include(to.peer); })) {
    tell_divergence(*link, false);
  }
  // A rank that only ever throws must still take its peers' notices, and finish its own.
  begin_sweep();
  drain();
}

void Endpoint::tell_divergence(Link& link, bool finalizing) {
  const Divergence word{{link.sides[inward].next_ticket, link.sides[outward].next_ticket},
                        finalizing ? Divergence::finalizing : link.errors};
  std::string cause = finalizing ? "is finalizing, and has not made this call" : met_an_error;
  if (link.errors > (finalizing ? link.divergence.errors : 0)) {
    cause += (finalizing ? "; its last error was: " : ": ") + last_error_;
  }
  tell(link, {.kind = Envelope::Kind::diverged}, as_record(word) + cause);
}

void Endpoint::level_errors(std::uint64_t errors) {
  if (errors == levelled_errors_) return;
  failed_calls_.clear();
  errors_ = levelled_errors_ = errors;
  for (auto& [peer, link] : links_) link.errors = link.divergence.errors = errors;
}

std::int64_t Endpoint::ticket_balance() const {
  std::uint64_t balance = 0;
  for (const auto& [peer, link] : links_) {
    balance += link.sides[outward].next_ticket - link.sides[inward].next_ticket;
  }
  return static_cast<std::int64_t>(balance);
}

}  // namespace ostraka::detail

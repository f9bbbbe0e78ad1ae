// A routed batch, as tables that kernels read.
//
// A token that goes to another rank is a *parcel* where it leaves and a *visit* where it arrives.
// All of a rank's own tokens count as visits too, even those with no choice there. Parcels, visits
// and choices are numbered rank by rank, then token by token. On the way back, a token with several
// parcels has them *parked* until all are there, so that its sum has a fixed order.
#pragma once

#include "form.hpp"
#include "kernels/memory/scratch_buffer.hpp"

namespace ostraka::detail {
namespace experts {

/// One choice, as its expert's rank learns of it.
struct Choice {
  Index expert;  ///< Among that rank's.
  Index visit;   ///< Among those from the same rank.
  double weight;
};

struct TableSizes {
  std::int64_t tokens, parcels, visits, choices;
};

struct Tables {
  // For this rank's experts.
  std::int64_t* offsets;
  double* choice_weight;
  Index* choice_row;
  Index* visit_begin;  ///< Each visit's first choice, and then the total.

  // For this rank's tokens.
  Index* choice_slot;  ///< token * k + j of each choice that was sent, then of the dropped ones.
  Index* parcel_token;
  Index* parcel_sole_token;  ///< The same, or -1 if the parcel is parked.
  Index* parcel_place;       ///< Where it is parked, or -1.
  Index* place_begin;        ///< Each token's first parking place, and then the total.
  Index* home_tokens;        ///< Those with no parcel.
  Index* parked_tokens;
};

}  // namespace experts

struct BatchState : RowPeers {
  explicit BatchState(std::shared_ptr<const experts::DispatchForm> dispatch_form);

  /// Makes it a batch of no tokens.
  void clear();
  void forget_ranks();
  // Each in ascending order, once `tokens` is set. This rank's own count of tokens is ignored.
  void add_destination(int position, std::int64_t its_tokens, std::int64_t its_choices);
  void add_source(int position, std::int64_t its_tokens, std::int64_t its_choices);
  /// Counts the choices as if each rank's had gone straight there.
  void count_choices(Traffic& traffic) const;
  /// Makes room for tables of the counts below. Their contents are lost.
  void lay_out();
  /// The tables for kernels on the host. Where they were made on a device, the first call copies
  /// them.
  const experts::Tables& host_tables() const;

  std::shared_ptr<const experts::DispatchForm> form;
  std::uint32_t serial = 0;  ///< Tells this routing from its neighbours, and is the group's.
  std::int64_t tokens = 0;
  Shares parcels, sent_choices;  ///< By destination.
  Shares visits, choices;        ///< By source.
  std::int64_t home_tokens = 0;
  std::int64_t parked_tokens = 0;
  std::int64_t parking_places = 0;
  std::vector<std::int64_t> offsets;  ///< Those of the tables, on the host.
  experts::Tables tables{};           ///< On the device, if the form uses one.

 private:
  experts::TableSizes sizes() const;

  ScratchBuffer memory_;
  mutable ScratchBuffer host_memory_{memory_of(Space::host), "ostraka::routing"};
  mutable std::optional<experts::Tables> host_tables_;
};

}  // namespace ostraka::detail

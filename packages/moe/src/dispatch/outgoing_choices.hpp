// The kernels that turn this rank's choices into messages and tables. A *slot* is token * k + j.
#pragma once

#include "batch_state.hpp"
#include "kernels/rows/numbering.hpp"

namespace ostraka::detail::experts {

/// The choices of one key, once they are sorted.
struct KeyRun {
  Index key;
  Index first_choice;
  Index first_visit;
  Index slot;  ///< Of the first, as is the next.
  std::int64_t expert;
};

/// What the host needs to know of a batch's tables.
struct TableTotals {
  Index key_runs;
  Index parking_places;
  Index home_tokens;
  Index parked_tokens;
};

/// A choice's key is its expert's holder. After the holders come the dropped choices, and then
/// those of no expert.
struct SortedChoices {
  KOKKOS_FUNCTION Index key_at(std::int64_t c) const { return keys[slots[c]]; }
  KOKKOS_FUNCTION bool starts_run(std::int64_t c) const {
    return c == 0 || key_at(c) != key_at(c - 1);
  }
  KOKKOS_FUNCTION bool starts_visit(std::int64_t c) const {
    return starts_run(c) || slots[c] / k != slots[c - 1] / k;
  }
  KOKKOS_FUNCTION bool travels(Index key) const { return key < holders && key != own_holder; }

  /// The other ranks that a token's first `choices` go to.
  KOKKOS_FUNCTION int count_parcels(std::int64_t token, int choices) const {
    const Index* const own = keys + token * k;
    int parcels = 0;
    for (int j = 0; j < choices; ++j) {
      bool is_new = travels(own[j]);
      for (int earlier = 0; earlier < j; ++earlier) is_new &= own[earlier] != own[j];
      parcels += is_new;
    }
    return parcels;
  }

  // Of the form.
  int k;
  Index experts_in_all, holders, own_holder;
  const Index* holder_of;
  const Index* place_on_rank;

  std::int64_t count = 0;
  // By slot.
  const std::int64_t* experts = nullptr;
  const double* weights = nullptr;
  Index* keys = nullptr;
  // By key, and then by slot.
  Index* slots = nullptr;
  Index* visits = nullptr;  ///< Numbered through all keys.

  Index* first_visits = nullptr;  ///< By key, for those that occur.
};

struct FindKeys : SortedChoices {
  KOKKOS_FUNCTION void operator()(std::int64_t slot) const {
    const std::int64_t expert = experts[slot];
    const bool exists = expert >= 0 && expert < experts_in_all;
    keys[slot] = exists ? holder_of[expert] : holders + (expert != -1);
  }
};

/// Lists the runs, and one more where they end.
struct NumberVisits : SortedChoices {
  KOKKOS_FUNCTION std::uint64_t amount(std::int64_t c) const {
    return c == count ? 0 : CountPair::of(starts_run(c), starts_visit(c));
  }

  KOKKOS_FUNCTION void write(std::int64_t c, std::uint64_t before, std::uint64_t own) const {
    const Index run = CountPair::first(before), visit = CountPair::second(before);
    if (c == count) {
      runs[run] = {holders, Index(c), visit, 0, 0};
      totals->key_runs = run;
      return;
    }
    visits[c] = visit + CountPair::second(own) - 1;
    if (CountPair::first(own) == 0) return;
    runs[run] = {key_at(c), Index(c), visit, slots[c], experts[slots[c]]};
    first_visits[key_at(c)] = visit;
  }

  KeyRun* runs;
  TableTotals* totals;
};

struct WriteChoices : SortedChoices {
  KOKKOS_FUNCTION void operator()(std::int64_t c) const {
    const Index slot = slots[c], key = keys[slot];
    if (key >= holders) return;
    messages[c] = {place_on_rank[experts[slot]],
                   key == own_holder ? slot / k : visits[c] - first_visits[key], weights[slot]};
  }

  Choice* messages;
};

/// Finds each token's parking places, and its choices at this rank. One more item ends the tables.
struct NumberPlaces : SortedChoices {
  KOKKOS_FUNCTION std::uint64_t amount(std::int64_t token) const {
    if (token == tokens) return 0;
    const int parcels = count_parcels(token, k);
    int at_home = 0;
    for (int j = 0; j < k; ++j) at_home += keys[token * k + j] == own_holder;
    return CountPair::of(parcels > 1 ? parcels : 0, at_home);
  }

  KOKKOS_FUNCTION void write(std::int64_t token, std::uint64_t before,
                             std::uint64_t /*own*/) const {
    tables.place_begin[token] = CountPair::first(before);
    own_visit_begin[token] = first_own_choice + CountPair::second(before);
    if (token == tokens) totals->parking_places = CountPair::first(before);
  }

  std::int64_t tokens;
  Tables tables;
  Index* own_visit_begin;
  Index first_own_choice;
  TableTotals* totals;
};

/// Lists the tokens with no parcel, and those with several. One more item gives their numbers.
struct ListTokens : SortedChoices {
  KOKKOS_FUNCTION std::uint64_t amount(std::int64_t token) const {
    const int parcels = token == tokens ? 1 : count_parcels(token, k);
    return CountPair::of(parcels == 0, parcels > 1);
  }

  KOKKOS_FUNCTION void write(std::int64_t token, std::uint64_t before, std::uint64_t own) const {
    const Index home = CountPair::first(before), parked = CountPair::second(before);
    if (CountPair::first(own) != 0) tables.home_tokens[home] = Index(token);
    if (CountPair::second(own) != 0) tables.parked_tokens[parked] = Index(token);
    if (token < tokens) return;
    totals->home_tokens = home;
    totals->parked_tokens = parked;
  }

  std::int64_t tokens;
  Tables tables;
  TableTotals* totals;
};

struct ListParcels : SortedChoices {
  KOKKOS_FUNCTION void operator()(std::int64_t c) const {
    const Index slot = tables.choice_slot[c] = slots[c], key = keys[slot], token = slot / k;
    if (!travels(key) || (c > 0 && visits[c] == visits[c - 1])) return;
    const Index parcel = visits[c] - (key > own_holder ? own_visits : 0);
    const Index first_place = tables.place_begin[token];
    const bool is_parked = tables.place_begin[token + 1] > first_place;
    tables.parcel_token[parcel] = token;
    tables.parcel_sole_token[parcel] = is_parked ? -1 : token;
    tables.parcel_place[parcel] =
        is_parked ? first_place + count_parcels(token, slot - token * k) : -1;
  }

  Tables tables;
  Index own_visits;  ///< The tokens with a choice at this rank.
};

}  // namespace ostraka::detail::experts

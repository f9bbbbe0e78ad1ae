#include "simulation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <stdexcept>
#include <support/reference.hpp>

#include "route_rounds.hpp"

namespace ostraka::test {
namespace {

using namespace detail;
using std::int64_t;

constexpr double unwritten = std::numeric_limits<double>::quiet_NaN();

void require(bool condition, const char* rule) {
  if (!condition) throw std::logic_error(rule);
}

double identity_of(ReduceOp op) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (op == ReduceOp::max || op == ReduceOp::min) return op == ReduceOp::max ? -infinity : infinity;
  return op == ReduceOp::prod ? 1 : 0;
}

/// Where each of a tile's elements lies in a row-major piece.
Indices offsets(const Tile& tile, const DimArray& extents, bool in_source) {
  Indices result{0};
  for (int dim = 0; dim < tile.dims; ++dim) {
    Indices indices;
    for (int i = tile.first_segment[dim]; i < tile.first_segment[dim + 1]; ++i) {
      const Segment& s = tile.segments.at(i);
      require(s.position == std::ssize(indices), "a segment's position is wrong");
      for (int64_t k = 0; k < s.count * s.length; ++k) {
        indices.push_back(k % s.length + (in_source
                                              ? s.source_start + k / s.length * s.source_stride
                                              : s.target_start + k / s.length * s.target_stride));
        require(indices.back() >= 0 && indices.back() < extents[dim], "a tile leaves its piece");
      }
    }
    require(!indices.empty() && std::ssize(indices) == tile.extents[dim],
            "a tile's extent is wrong");
    Indices longer;
    for (const int64_t outer : result) {
      for (const int64_t index : indices) longer.push_back(outer * extents[dim] + index);
    }
    result = std::move(longer);
  }
  return result;
}

void check_order(const Round& round, int rank) {
  std::vector<unsigned> sends;
  std::vector<unsigned> receives;
  for (const Send& send : round.sends) {
    require(send.peer != rank, "a rank sends to itself");
    sends.push_back(round.terms > 1 ? send.peer : send.peer - rank);
  }
  for (const Receive& receive : round.receives) {
    require(std::ssize(receive.peers) <= round.terms, "a receive has too many terms");
    for (const int peer : receive.peers) receives.push_back(rank - peer);
  }
  if (round.terms > 1) std::sort(receives.begin(), receives.end());
  for (const auto& keys : {sends, receives}) {
    require(std::adjacent_find(keys.begin(), keys.end(), std::greater_equal<>()) == keys.end(),
            "messages are out of order, or two have one peer");
  }
  require(!sends.empty() || !receives.empty(), "a round is empty");
  const auto others = std::ssize(receives) - std::ranges::count(receives, 0U);
  require(std::max(std::ssize(sends), others) <= round.reach.peers, "a round has too many peers");
  require(round.from_values != Values::target || (round.terms == 1 && !round.combine.scales()),
          "a round does arithmetic in the target's type");
  require(round.to_values == Values::target || !round.combine.scales(), "a partial sum is scaled");
}

struct Message {
  const Round* round;
  Tile tile;
  std::vector<double> values;
};

using Mail = std::map<std::pair<int, int>, std::deque<Message>>;

class Rank {
 public:
  Rank(const MoveSpec& move, const Route& route, int rank, const Pieces& source)
      : schedule(make_schedule(move, route, rank)), rank_(rank), ranks_(move.from_ranks) {
    if (const int position = move.from_ranks.position(rank); position >= 0) {
      set_up(Store::source, move.from.local_shape(position), 0);
      store(Store::source) = source[position];
    }
    if (const int position = move.to_ranks.position(rank); position >= 0) {
      set_up(Store::target, move.to.local_shape(position),
             schedule.identity ? identity_of(*schedule.identity) : unwritten);
    }
    require(schedule.stage_elements <= move.max_stage_elements, "the stages are too large");
    store(Store::stage0).assign(schedule.stage_elements, unwritten);
    store(Store::stage1).assign(schedule.stage_elements, unwritten);
  }

  std::vector<double>& store(Store which) { return stores_[static_cast<int>(which)]; }
  bool finished() const { return next_ == schedule.rounds.size(); }

  /// Posts the current round's sends, or takes its receives once they are all there.
  bool advance(Mail& mail) {
    if (finished()) return false;
    const Round& round = schedule.rounds[next_];
    if (!sent_) {
      check_order(round, rank_);
      require(round.terms <= schedule.most_terms, "a round has more terms than its schedule");
      require(round.from != round.to || round.to != Store::target || round.terms == 1,
              "a sum is made in place");
      require(round.terms == 1 || round.reach.peers <= schedule.reducing_peers,
              "a reduction is wider than the schedule says");
      for (const Send& send : round.sends) {
        require((ranks_.position(send.peer) - ranks_.position(rank_)) % round.reach.spacing == 0,
                "peers are closer than the round says");
        mail[{rank_, send.peer}].push_back(read(round, send.tile));
      }
      return sent_ = true;
    }
    for (const Receive& receive : round.receives) {
      for (const int peer : receive.peers) {
        if (peer != rank_ && mail[{peer, rank_}].empty()) return false;
      }
    }
    for (const Receive& receive : round.receives) take(round, receive, mail);
    ++next_;
    sent_ = false;
    return true;
  }

  Schedule schedule;
  int64_t received = 0;
  int64_t messages = 0;
  int64_t written = 0;  ///< In the target.

 private:
  void set_up(Store which, const std::vector<int64_t>& shape, double value) {
    std::copy(shape.begin(), shape.end(), extents_[static_cast<int>(which)].begin());
    store(which).assign(std::accumulate(shape.begin(), shape.end(), 1L, std::multiplies<>()),
                        value);
  }

  const DimArray& extents(Store which, const DimArray& if_stage) const {
    return which > Store::target ? if_stage : extents_[static_cast<int>(which)];
  }

  Message read(const Round& round, const Tile& tile) {
    Message message{&round, tile, {}};
    for (const int64_t offset : offsets(tile, extents(round.from, round.from_extents), true)) {
      message.values.push_back(store(round.from).at(offset));
    }
    return message;
  }

  void take(const Round& round, const Receive& receive, Mail& mail) {
    std::vector<double> values;
    for (const int peer : receive.peers) {
      const Message message =
          peer == rank_ ? read(round, receive.tile) : mail[{peer, rank_}].front();
      if (peer != rank_) {
        mail[{peer, rank_}].pop_front();
        received += receive.tile.elements();
        ++messages;
      }
      require(message.tile == receive.tile, "the two ends hold different tiles");
      require(
          message.round->terms == round.terms && message.round->from_values == round.from_values,
          "the two ends are in different rounds");
      require(message.round->reach == round.reach, "the two ends would cut different chunks");
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = reference_combine(round.combine.op, values[i], message.values[i]);
      }
      if (values.empty()) values = message.values;
    }
    const Indices places = offsets(receive.tile, extents(round.to, round.to_extents), false);
    for (std::size_t i = 0; i < places.size(); ++i) {
      store(round.to).at(places[i]) = values[i] * static_cast<double>(round.combine.multiply) /
                                      static_cast<double>(round.combine.divide);
    }
    if (round.to == Store::target) written += std::ssize(places);
  }

  int rank_;
  RankList ranks_;
  std::array<std::vector<double>, 4> stores_;
  std::array<DimArray, 2> extents_{};
  std::size_t next_ = 0;
  bool sent_ = false;
};

}  // namespace

Outcome simulate(const MoveSpec& move, const Route& route, const Pieces& source) {
  std::deque<Rank> ranks;
  for (int rank = 0; rank <= std::max(move.from_ranks.highest(), move.to_ranks.highest()); ++rank) {
    ranks.emplace_back(move, route, rank, source);
  }
  Mail mail;
  for (bool progress = true; progress;) {
    progress = false;
    for (Rank& rank : ranks) progress = rank.advance(mail) || progress;
  }
  for (const auto& box : mail) require(box.second.empty(), "a message is never received");

  Outcome outcome;
  for (int position = 0; position < move.to_ranks.size(); ++position) {
    outcome.pieces.push_back(ranks[move.to_ranks[position]].store(Store::target));
  }
  for (Rank& rank : ranks) {
    const int64_t elements = std::ssize(rank.store(Store::target));
    require(rank.finished(), "a rank waits for ever");
    require(rank.schedule.staged ||
                (rank.schedule.identity ? rank.written < elements : rank.written == elements),
            "an element is written twice or never, or an identity is not needed");
    require(rank.schedule.stage_elements == ranks[0].schedule.stage_elements, "stages differ");
    require(rank.schedule.reducing_peers == ranks[0].schedule.reducing_peers, "workspaces differ");
    outcome.counted.received += rank.received;
    outcome.counted.messages += rank.messages;
    outcome.counted.max_received = std::max(outcome.counted.max_received, rank.received);
    outcome.received.push_back(rank.received);
    outcome.schedules.push_back(rank.schedule);
  }
  return outcome;
}

Pieces numbered_pieces(const Sharding& sharding) {
  Pieces pieces(sharding.mesh_shape().size());
  for (int rank = 0; rank < std::ssize(pieces); ++rank) {
    const int term = reference_term(sharding, rank);
    for (const int64_t element : reference_elements(sharding, rank)) {
      const int64_t noise = (element * 7 + term * 5 + element / 3 * term) % 6;
      pieces[rank].push_back(term == 0 ? static_cast<double>(element + 1)
                                       : std::ldexp(noise % 2 == 0 ? 1 : -1, noise / 2 * 3));
    }
  }
  return pieces;
}

Outcome simulate_and_verify(const MoveSpec& move, const Route& route) {
  const Pieces source = numbered_pieces(move.from);
  Outcome outcome = simulate(move, route, source);

  const std::vector<double> before = reference_value(move.from, source);
  const std::vector<double> after = reference_value(move.to, outcome.pieces);
  for (std::size_t i = 0; i < before.size(); ++i) {  // Only avg rounds.
    require(std::abs(after[i] - before[i]) <= 1e-11 * (1 + std::abs(before[i])), "a value changed");
  }
  const MeshShape& mesh = move.to.mesh_shape();
  for (int position = 0; position < mesh.size(); ++position) {
    std::vector<int> first_copy(mesh.axes());
    for (int axis = 0; axis < mesh.axes(); ++axis) {
      if (!move.to.placements()[axis].is_replicate())
        first_copy[axis] = mesh.coordinate(position, axis);
    }
    require(outcome.pieces[position] == outcome.pieces[mesh.rank_of(first_copy)], "copies differ");
  }
  return outcome;
}

Outcome simulate_and_verify(const MoveSpec& move) {
  Outcome outcome = simulate_and_verify(move, choose_route(move));
  const Cost cost = describe(move).total;
  require(cost.received == outcome.counted.received, "the cost's received is not the count");
  require(cost.max_received == outcome.counted.max_received, "the cost's max_received is wrong");
  require(cost.messages == outcome.counted.messages, "the cost's messages are not the count");
  require(cost.seconds >= 0 && std::isfinite(cost.seconds), "the cost's seconds are no time");
  const int last = static_cast<int>(outcome.received.size()) - 1;
  require(describe(move, last).total.received == outcome.received[last],
          "one rank's cost is wrong");
  return outcome;
}

}  // namespace ostraka::test

#include <algorithm>

#include "bucket.hpp"

namespace ostraka::detail::compiled {
namespace {

/// Starts each early move when its source is ready, and waits when its result is needed.
class MoveHoister {
 public:
  MoveHoister(Plan& plan, std::int64_t bucket_bytes) : plan_(plan), bucket_bytes_(bucket_bytes) {}

  void run() {
    std::vector<Step> in_turn;
    for (Step& step : plan_.steps) {
      // Memory that the caller owns may be written by an update while a move still reads it.
      const int source = step.inputs[0];
      if (step.timing == Step::Timing::in_turn || step.timing == Step::Timing::ahead ||
          plan_.slots[plan_.slots[source].base].home != Slot::Home::pool) {
        in_turn.push_back(std::move(step));
      } else {
        unstarted_.push_back(std::move(step));
      }
    }
    for (const Step& step : in_turn) {
      for (const int input : step.inputs) await(input);
      steps_.push_back(step);
      start_readers_of(step.result);
    }
    plan_.steps = std::move(steps_);
  }

 private:
  struct Flight {
    Step move;
    std::vector<int> results;
  };

  void start_readers_of(int slot) {
    const auto reads = [&](const Step& move) { return move.inputs[0] == slot; };
    for (auto move = std::ranges::find_if(unstarted_, reads); move != unstarted_.end();
         move = std::ranges::find_if(unstarted_, reads)) {
      const Step taken = *move;
      unstarted_.erase(move);
      start_or_gather(taken);
    }
    const auto may_join = [](const Step& move) {
      return move.timing == Step::Timing::early_or_bucketed;
    };
    while (!buckets_.empty() && std::ranges::none_of(unstarted_, may_join)) close(buckets_.begin());
  }

  void start_or_gather(const Step& move) {
    const std::int64_t bytes = Bucket::bytes_of(plan_.slots[move.result]);
    const std::optional<Bucket> empty = Bucket::for_move(plan_, move);
    if (shrinks(move) && Bucket::bytes_of(plan_.slots[move.inputs[0]]) >= bucket_bytes_)
      await_scatters();
    if (move.timing == Step::Timing::early || bytes >= bucket_bytes_ || !empty) {
      return start(move, {move.result});
    }
    auto bucket =
        std::ranges::find_if(buckets_, [&](const Bucket& open) { return open.is_like(*empty); });
    if (bucket == buckets_.end()) bucket = buckets_.insert(bucket, *empty);
    bucket->moves.push_back(move);
    bucket->bytes += bytes;
    if (bucket->bytes >= bucket_bytes_) close(bucket);
  }

  bool shrinks(const Step& move) const {
    return move.timing == Step::Timing::early_or_bucketed &&
           Bucket::bytes_of(plan_.slots[move.result]) <
               Bucket::bytes_of(plan_.slots[move.inputs[0]]);
  }

  /// Each holds on to a term that is as large as a whole weight.
  void await_scatters() {
    const auto is_scatter = [&](const Flight& open) { return shrinks(open.move); };
    for (auto open = std::ranges::find_if(flights_, is_scatter); open != flights_.end();
         open = std::ranges::find_if(flights_, is_scatter)) {
      await(open->move.result);
    }
  }

  void close(std::vector<Bucket>::iterator bucket) {
    std::vector<int> results;
    for (const Step& move : bucket->moves) results.push_back(move.result);
    start(bucket->pack(plan_, steps_), results);
    buckets_.erase(bucket);
  }

  void start(Step move, const std::vector<int>& results) {
    move.kind = Step::Kind::start;
    steps_.push_back(move);
    flights_.push_back({std::move(move), results});
  }

  void await(int slot) {
    // It may be the result of a move whose own source is still on its way.
    if (const auto move = std::ranges::find(unstarted_, slot, &Step::result);
        move != unstarted_.end()) {
      await(move->inputs[0]);
    }
    const auto bucket = std::ranges::find_if(buckets_, [&](const Bucket& open) {
      return std::ranges::count(open.moves, slot, &Step::result) > 0;
    });
    if (bucket != buckets_.end()) close(bucket);

    const auto flight = std::ranges::find_if(
        flights_, [&](const Flight& open) { return std::ranges::count(open.results, slot) > 0; });
    if (flight == flights_.end()) return;
    Flight landed = std::move(*flight);
    flights_.erase(flight);
    landed.move.kind = Step::Kind::wait;
    steps_.push_back(landed.move);
    for (const int result : landed.results) start_readers_of(result);
  }

  Plan& plan_;
  std::int64_t bucket_bytes_;
  std::vector<Step> steps_;
  std::vector<Step> unstarted_;
  std::vector<Bucket> buckets_;
  std::vector<Flight> flights_;
};

}  // namespace

void overlap_moves(Plan& plan, std::int64_t bucket_bytes) { MoveHoister(plan, bucket_bytes).run(); }

}  // namespace ostraka::detail::compiled

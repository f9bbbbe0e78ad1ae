// Which choices find a seat at their experts. All of it runs on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "token_group.hpp"

namespace ostraka::detail::moe {

/// This rank's choices, k for each token in turn.
struct Choices {
  std::span<std::int32_t> experts;  ///< -1 once dropped.
  std::span<const double> gates;
  int k = 1;
};

/// An expert seats its best choices, and among equals the earliest tokens. With one choice a token
/// all are equal; with two, first choices are better; with more, higher gates are.
///
/// Ranks find each expert's worst seated key digit by digit, from histograms, so what they exchange
/// does not grow with the batch.
class Seating {
 public:
  /// `counts` are of the choices that compete: those of `group`, or without one this rank's. It
  /// makes room for the worst case, so that other choices of these sizes allocate nothing.
  void drop_excess(const Choices& choices, std::span<const double> counts, std::int64_t capacity,
                   TokenGroup* group);

 private:
  /// The choices of one expert that are neither seated nor dropped yet.
  struct Queue {
    double seats = 0;
    double waiting = 0;
    int digit = 0;  ///< Of those that still wait after a round.

    bool is_contested() const { return seats > 0 && seats < waiting; }
  };

  void compare_digit(const Choices& choices, int shift, int bits, TokenGroup* group);
  void seat_in_order(const Choices& choices, TokenGroup* group);

  std::vector<Queue> queues_;
  std::vector<std::int64_t> waiting_;
  std::vector<double> tally_;
};

/// Each choice's place among its expert's, over the whole group: by token, but with two choices a
/// token, first choices first. Collective.
std::vector<std::int64_t> number_seats(const Choices& choices, std::int64_t experts,
                                       TokenGroup& group);

}  // namespace ostraka::detail::moe

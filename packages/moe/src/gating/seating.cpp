#include "seating.hpp"

#include <algorithm>
#include <bit>

namespace ostraka::detail::moe {
namespace {

/// The lower, the better. Gates are not negative, so their bits are ordered as they are.
std::uint64_t key_of(const Choices& choices, std::int64_t choice) {
  if (choices.k > 2) return ~std::bit_cast<std::uint64_t>(choices.gates[choice]);
  return choice % choices.k;
}

}  // namespace

void Seating::drop_excess(const Choices& choices, std::span<const double> counts,
                          std::int64_t capacity, TokenGroup* group) {
  const int key_bits = choices.k > 2 ? 64 : choices.k - 1;
  const int digit_bits = std::min(key_bits, 8);
  waiting_.reserve(choices.experts.size());
  tally_.reserve(counts.size() << digit_bits);
  if (group != nullptr) group->reserve(std::ssize(counts) << digit_bits, std::ssize(counts));

  queues_.clear();
  for (const double count : counts) queues_.push_back({double(capacity), count});
  waiting_.clear();
  for (std::int64_t choice = 0; choice < std::ssize(choices.experts); ++choice) {
    if (counts[choices.experts[choice]] > double(capacity)) waiting_.push_back(choice);
  }
  const auto contested = [&] { return std::ranges::any_of(queues_, &Queue::is_contested); };
  for (int left = key_bits; left > 0 && contested(); left -= digit_bits) {
    compare_digit(choices, left - digit_bits, digit_bits, group);
  }
  seat_in_order(choices, contested() ? group : nullptr);
}

void Seating::compare_digit(const Choices& choices, int shift, int bits, TokenGroup* group) {
  const std::int64_t digits = std::int64_t{1} << bits;
  const auto digit_of = [&](std::int64_t choice) {
    return int((key_of(choices, choice) >> shift) % digits);
  };
  tally_.assign(queues_.size() * digits, 0);
  for (const std::int64_t choice : waiting_) {
    ++tally_[choices.experts[choice] * digits + digit_of(choice)];
  }
  if (group != nullptr) group->sum(tally_);

  const double* histogram = tally_.data();
  for (Queue& queue : queues_) {
    for (queue.digit = 0; queue.digit < digits - 1; ++queue.digit) {
      if (histogram[queue.digit] > queue.seats) break;
      queue.seats -= histogram[queue.digit];
    }
    queue.waiting = histogram[queue.digit];
    histogram += digits;
  }
  std::erase_if(waiting_, [&](std::int64_t choice) {
    const int digit = digit_of(choice), worst = queues_[choices.experts[choice]].digit;
    if (digit > worst) choices.experts[choice] = -1;
    return digit != worst;
  });
}

void Seating::seat_in_order(const Choices& choices, TokenGroup* group) {
  std::vector<double>& ahead = tally_;
  ahead.assign(queues_.size(), 0);
  if (group != nullptr) {
    for (const std::int64_t choice : waiting_) ++ahead[choices.experts[choice]];
    group->sum_earlier(ahead);
  }
  for (const std::int64_t choice : waiting_) {
    std::int32_t& expert = choices.experts[choice];
    if (ahead[expert]++ >= queues_[expert].seats) expert = -1;
  }
}

std::vector<std::int64_t> number_seats(const Choices& choices, std::int64_t experts,
                                       TokenGroup& group) {
  const auto each_seated = [&](const auto& visit) {
    for (std::int64_t choice = 0; choice < std::ssize(choices.experts); ++choice) {
      const std::int64_t expert = choices.experts[choice];
      const bool comes_second = choices.k == 2 && choice % 2 == 1;
      if (expert >= 0) visit(choice, comes_second ? experts + expert : expert);
    }
  };
  std::vector<double> next(2 * experts);
  each_seated([&](std::int64_t /*choice*/, std::int64_t queue) { ++next[queue]; });
  std::vector<double> totals = next;
  group.sum(totals);
  group.sum_earlier(next);
  for (std::int64_t expert = 0; expert < experts; ++expert) {
    next[experts + expert] += totals[expert];
  }
  std::vector<std::int64_t> seats(choices.experts.size());
  each_seated([&](std::int64_t choice, std::int64_t queue) {
    seats[choice] = static_cast<std::int64_t>(next[queue]++);
  });
  return seats;
}

}  // namespace ostraka::detail::moe

#include "kernels/rows/numbering.hpp"

#include <algorithm>
#include <bit>

#include "simd/keys.hpp"

namespace ostraka::detail {

/// One digit of a radix sort. A thread counts the digits of a block of items, and once those counts
/// are summed, digit by digit, puts the items in their places.
struct DigitPass {
  KOKKOS_FUNCTION void operator()(std::int64_t block) const {
    const int digits = 1 << bits;
    for (int digit = 0; digit < digits && !places; ++digit) counts[digit * blocks + block] = 0;
    const std::int64_t end = (block + 1) * length < count ? (block + 1) * length : count;
    for (std::int64_t at = block * length; at < end; ++at) {
      const std::int32_t item = from != nullptr ? from[at] : std::int32_t(at);
      const std::int32_t place = counts[(keys[item] >> shift & (digits - 1)) * blocks + block]++;
      if (places) to[place] = item;
    }
  }

  KOKKOS_FUNCTION std::uint64_t amount(std::int64_t i) const { return counts[i]; }
  KOKKOS_FUNCTION void write(std::int64_t i, std::uint64_t before, std::uint64_t /*own*/) const {
    counts[i] = std::int32_t(before);
  }

  const std::int32_t* keys;
  std::int64_t count, blocks, length;
  std::int32_t* counts;
  int bits;
  int shift = 0;
  const std::int32_t* from = nullptr;
  std::int32_t* to = nullptr;
  bool places = false;
};

namespace {

// On a device a block has as many items as there are digits, so the counts are no more than the
// items.
constexpr int device_digit_bits = 6, host_digit_bits = 11;

ScratchBuffer numbering_scratch(bool on_device) {
  return {memory_of(on_device ? Space::device : Space::host), "ostraka::sort"};
}

}  // namespace

Numbering::Numbering(bool on_device)
    : on_device_(on_device),
      totals_(numbering_scratch(on_device)),
      counts_(numbering_scratch(on_device)),
      spare_(numbering_scratch(on_device)) {}

std::int64_t Numbering::blocks_for(std::int64_t count) const {
  return on_device_ ? ceil_div(count, 1 << device_digit_bits) : 1;
}

void Numbering::reserve(std::int64_t count) {
  totals_.reserve<std::uint64_t>(most_runs);
  counts_.reserve<std::int32_t>(blocks_for(count)
                                << (on_device_ ? device_digit_bits : host_digit_bits));
  spare_.reserve<std::int32_t>(count);
}

void Numbering::sort(const Launcher& launcher, const std::int32_t* keys, std::int64_t count,
                     std::int32_t limit, std::int32_t* order, std::int32_t usual) {
  if (count == 0) return;
  reserve(count);
  auto* const spare = spare_.reserve<std::int32_t>(0);
  const std::span all(keys, std::size_t(count));
  const auto [below, equal] =
      usual >= 0 && !launcher.on_device() ? simd::count_keys(all, usual) : simd::KeyCounts();
  const std::int64_t others = count - equal;
  if (3 * others >= count)
    return sort_by_digits(launcher, keys, nullptr, count, limit, order, spare);

  // Counting the usual key in memory would make each item wait for the one before.
  std::int32_t* const listed = spare + 2 * others;
  simd::split_by_key(all, usual, {order + below, std::size_t(equal)},
                     {listed, std::size_t(others)});
  if (others == 0) return;
  sort_by_digits(launcher, keys, listed, others, limit, spare, spare + others);
  std::copy_n(spare, below, order);
  std::copy(spare + below, spare + others, order + below + equal);
}

void Numbering::sort_by_digits(const Launcher& launcher, const std::int32_t* keys,
                               const std::int32_t* from, std::int64_t count, std::int32_t limit,
                               std::int32_t* order, std::int32_t* spare) {
  const int key_bits = std::max(int(std::bit_width(std::uint32_t(limit - 1))), 1);
  const auto passes = int(ceil_div(key_bits, on_device_ ? device_digit_bits : host_digit_bits));
  const std::int64_t blocks = blocks_for(count);
  DigitPass pass{keys,
                 count,
                 blocks,
                 ceil_div(count, blocks),
                 counts_.reserve<std::int32_t>(0),
                 int(ceil_div(key_bits, passes))};
  for (int left = passes; left > 0; --left, pass.shift += pass.bits) {
    pass.from = left == passes ? from : pass.to;
    pass.to = left % 2 == 1 ? order : spare;
    pass.places = false;
    launcher.for_each("ostraka::sort", blocks, 0, pass);
    scan(launcher, blocks << pass.bits, pass);
    pass.places = true;
    launcher.for_each("ostraka::sort", blocks, 0, pass);
  }
}

}  // namespace ostraka::detail

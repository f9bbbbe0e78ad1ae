#include "keys.hpp"

#include <array>

#define HWY_TARGET_INCLUDE "simd/keys.cpp"
#include "targets-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

constexpr int most_lanes = 8;

/// For each mask, the lanes that it has. Highway's `Compress` would do, but under GCC its AVX2 form
/// copies a table like this to the stack at each call.
constexpr auto lanes_of_mask = [] {
  std::array<std::array<std::int32_t, most_lanes>, 1U << most_lanes> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (int lane = 0, found = 0; lane < most_lanes; ++lane)
      if ((mask >> lane & 1U) != 0) table[mask][found++] = lane;
  }
  return table;
}();

KeyCounts count_keys(std::span<const std::int32_t> keys, std::int32_t usual) {
  std::int32_t below = 0, equal = 0;
  for (const std::int32_t key : keys) {
    below += key < usual ? 1 : 0;
    equal += key == usual ? 1 : 0;
  }
  return {below, equal};
}

void split_by_key(std::span<const std::int32_t> keys, std::int32_t usual,
                  std::span<std::int32_t> of_usual, std::span<std::int32_t> of_others) {
  std::int32_t *equal = of_usual.data(), *others = of_others.data();
  const std::int32_t *equal_end = equal + of_usual.size(), *others_end = others + of_others.size();
  const hn::CappedTag<std::int32_t, most_lanes> d;
  const auto lanes = std::int64_t(hn::Lanes(d));
  const unsigned all_lanes = (1U << lanes) - 1;
  std::int64_t item = 0;
  // Whole vectors are stored, so both lists need that much room.
  for (; equal_end - equal >= lanes && others_end - others >= lanes; item += lanes) {
    const auto is_usual = hn::Eq(hn::LoadU(d, keys.data() + item), hn::Set(d, usual));
    std::array<std::uint8_t, 8> bits{};  // Highway may write that many.
    hn::StoreMaskBits(d, is_usual, bits.data());
    const unsigned mask = bits[0] & all_lanes;
    const auto first = hn::Set(d, std::int32_t(item));
    hn::StoreU(hn::Add(first, hn::LoadU(d, lanes_of_mask[mask].data())), d, equal);
    hn::StoreU(hn::Add(first, hn::LoadU(d, lanes_of_mask[mask ^ all_lanes].data())), d, others);
    const auto found = std::int64_t(hn::CountTrue(d, is_usual));
    equal += found;
    others += lanes - found;
  }
  for (; item < std::ssize(keys); ++item)
    *(keys[item] == usual ? equal++ : others++) = std::int32_t(item);
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

OSTRAKA_EXPORT(count_keys);
OSTRAKA_EXPORT(split_by_key);

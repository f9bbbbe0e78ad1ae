#include "random.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/types/arithmetic.hpp"
#include "random/distributions.hpp"

#define HWY_TARGET_INCLUDE "simd/random.cpp"
#include "plain_loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

constexpr int chunk = 256;

/// As `philox`. Each word has a 64-bit lane, whose high half the multiplication ignores.
HWY_INLINE void generate(draws::PhiloxWords* out, const std::uint64_t* blocks, std::int64_t count,
                         std::uint32_t stream, std::uint64_t key) {
  const hn::CappedTag<std::uint64_t, 8> d;
  const hn::Repartition<std::uint32_t, decltype(d)> halves;
  for (std::int64_t first = 0; first < count; first += hn::Lanes(d)) {
    auto a = hn::LoadU(d, blocks + first), b = hn::ShiftRight<32>(a);
    auto c = hn::Set(d, stream), e = hn::Zero(d);
    for (std::uint32_t round = 0; round < draws::rounds; ++round) {
      const auto from_a =
          hn::MulEven(hn::BitCast(halves, a), hn::Set(halves, draws::first_multiplier));
      const auto from_c =
          hn::MulEven(hn::BitCast(halves, c), hn::Set(halves, draws::second_multiplier));
      a = hn::Xor(hn::ShiftRight<32>(from_c),
                  hn::Xor(b, hn::Set(d, key + round * draws::first_bump)));
      c = hn::Xor(hn::ShiftRight<32>(from_a),
                  hn::Xor(e, hn::Set(d, (key >> 32) + round * draws::second_bump)));
      b = from_c;
      e = from_a;
    }
    const auto join = [&](auto low, auto high) HWY_ATTR {
      return hn::BitCast(
          d, hn::OddEven(hn::BitCast(halves, hn::ShiftLeft<32>(high)), hn::BitCast(halves, low)));
    };
    hn::StoreInterleaved2(join(a, b), join(c, e), d, reinterpret_cast<std::uint64_t*>(out + first));
  }
}

/// Positions that share a block of Philox share the work on it, if they follow each other.
template <class T, template <class> class Distribution>
HWY_NOINLINE HWY_FLATTEN void random_row(const void* context, const std::byte* const* operands,
                                         std::byte* result, std::int64_t count) {
  constexpr std::int64_t width = sizeof(draws::PhiloxWords) / sizeof(T);
  const Draw& draw = *static_cast<const Draw*>(context);
  const Distribution<RealOf<T>> distribution(draw);
  for (std::int64_t done = 0; done < count; done += chunk) {
    const auto* const positions = reinterpret_cast<const std::uint64_t*>(operands[0]) + done;
    const std::int64_t length = std::min<std::int64_t>(chunk, count - done);
    std::uint64_t blocks[chunk + 8], gaps = 0;
    std::int32_t places[chunk];
    std::int64_t used = 0;
    for (std::int64_t i = 0; i < length; ++i) gaps |= positions[i] - positions[0] - i;
    if (gaps == 0) {
      used = std::int64_t(positions[length - 1] / width - positions[0] / width + 1);
      for (std::int64_t i = 0; i < used; ++i) blocks[i] = positions[0] / width + i;
    } else {
      for (std::int64_t i = 0; i < length; ++i) {
        used += i == 0 || positions[i] / width != positions[i - 1] / width;
        blocks[used - 1] = positions[i] / width;
        places[i] = std::int32_t((used - 1) * width + positions[i] % width);
      }
    }
    std::fill_n(blocks + used, 8, 0);

    HWY_ALIGN draws::PhiloxWords words[chunk + 8];
    HWY_ALIGN RealOf<T> numbers[chunk * sizeof(draws::PhiloxWords) / sizeof(RealOf<T>)];
    generate(words, blocks, used, distribution.stream, draw.seed);
    for_each_lane(used, [&](std::int64_t i) {
      distribution(words[i], numbers + i * (16 / sizeof(RealOf<T>)));
    });
    const auto* const drawn = reinterpret_cast<const std::byte*>(numbers);
    std::byte* const to = result + done * sizeof(T);
    if (gaps == 0) std::memcpy(to, drawn + positions[0] % width * sizeof(T), length * sizeof(T));
    for (std::int64_t i = 0; i < length && gaps != 0; ++i) {
      std::memcpy(to + i * sizeof(T), drawn + places[i] * sizeof(T), sizeof(T));
    }
  }
}

template <class T>
void dropout_row(const void* context, const std::byte* const* operands, std::byte* result,
                 std::int64_t count) {
  const Dropout dropout = *static_cast<const Dropout*>(context);
  const Draw draw =
      draws::draw_for_step(dropout, *reinterpret_cast<const std::uint64_t*>(operands[2]));
  for (std::int64_t done = 0; done < count; done += chunk) {
    const std::int64_t length = std::min<std::int64_t>(chunk, count - done);
    const std::byte* const positions = operands[1] + done * sizeof(std::int64_t);
    HWY_ALIGN float numbers[chunk];
    random_row<float, draws::Uniform>(&draw, &positions, reinterpret_cast<std::byte*>(numbers),
                                      length);
    const T* const from = reinterpret_cast<const T*>(operands[0]) + done;
    T* const to = reinterpret_cast<T*>(result) + done;
    for_each_lane(
        length, [&](std::int64_t i) { to[i] = draws::dropped_out(dropout, from[i], numbers[i]); });
  }
}

RowKernel* find_dropout(ElementType type) {
  return type == type_of<float> ? dropout_row<float> : dropout_row<double>;
}

RowKernel* find_random(ElementType type, bool normal) {
  RowKernel* found = nullptr;
  with_type_of<kinds::inexact>(type, [&]<class T>(TypeTag<T>) {
    found = normal ? random_row<T, draws::Normal> : random_row<T, draws::Uniform>;
  });
  return found;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

OSTRAKA_EXPORT(find_dropout);
OSTRAKA_EXPORT(find_random);

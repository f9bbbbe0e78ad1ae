#include <hwy/cache_control.h>
#include <unistd.h>

#include <cstdlib>
#include <ostraka/sharding/error.hpp>
#include <string>

#define HWY_TARGET_INCLUDE "simd/instruction_set.cpp"
#include "targets-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

std::int64_t count_bytes() { return std::int64_t(hn::Lanes(hn::ScalableTag<std::uint8_t>())); }

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ostraka::detail {
namespace {

struct KnownSet {
  const char* name;
  std::int64_t target;
};

/// In the order of `InstructionSet`, in which a later set of an architecture is the better.
constexpr std::array<KnownSet, 5> known_sets{{{"portable", 0},
                                              {"avx2", HWY_AVX2},
                                              {"avx512", HWY_AVX3},
                                              {"neon", HWY_NEON},
                                              {"sve", HWY_SVE}}};

std::size_t highest_allowed() {
  const char* setting = std::getenv("OSTRAKA_SIMD");
  if (setting == nullptr || *setting == '\0') return known_sets.size() - 1;
  for (std::size_t set = 0; set < known_sets.size(); ++set) {
    if (std::string(setting) == known_sets[set].name) return set;
  }
  throw Error("OSTRAKA_SIMD is '" + std::string(setting) +
              "'; set it to portable, avx2, avx512, neon or sve, or unset it");
}

InstructionSet choose_instruction_set() {
  const std::size_t highest = highest_allowed();
  const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  for (std::size_t set = known_sets.size() - 1; set > 0; --set) {
    // No cap goes below the set that the whole library is compiled for.
    const std::int64_t target = known_sets[set].target;
    if (target == HWY_STATIC_TARGET || (set <= highest && (usable & target) != 0)) {
      return static_cast<InstructionSet>(set);
    }
  }
  return InstructionSet::portable;
}

/// Some systems do not know.
std::int64_t system_figure(int name, std::int64_t usual) {
  const std::int64_t figure = sysconf(name);
  return figure > 0 ? figure : usual;
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet set = choose_instruction_set();
  return set;
}

const char* name_of(InstructionSet set) { return known_sets[static_cast<int>(set)].name; }

std::int64_t vector_bytes() {
  using namespace simd;
  return OSTRAKA_DISPATCH(count_bytes)();
}

std::int64_t cache_line_bytes() {
  static const std::int64_t bytes = system_figure(_SC_LEVEL1_DCACHE_LINESIZE, 64);
  return bytes;
}

std::int64_t second_cache_bytes() {
  static const std::int64_t bytes = system_figure(_SC_LEVEL2_CACHE_SIZE, 512 << 10);
  return bytes;
}

void finish_streaming() { hwy::FlushStream(); }

}  // namespace ostraka::detail
#endif

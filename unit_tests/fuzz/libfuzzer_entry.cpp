// OSTRAKA_FUZZ_TARGET=placements ostraka_fuzz [libFuzzer's options] [CORPUS_FOLDER]
#include <cstdlib>

#include "fuzz.hpp"

namespace {

const ostraka::fuzz::Target& chosen_target() {
  static const char* const name = std::getenv("OSTRAKA_FUZZ_TARGET");
  static const auto& target = ostraka::fuzz::find_target(name != nullptr ? name : "");
  return target;
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  ostraka::fuzz::accepts(chosen_target(), std::string(data, size));
  return 0;
}

/// Mixes in the target's seeds and our own edits, so that no corpus is needed to start.
std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity,
                                    unsigned seed) {
  std::mt19937_64 random(seed);
  if (random() % 2 == 0) return LLVMFuzzerMutate(data, size, capacity);
  const ostraka::fuzz::Target& target = chosen_target();
  const std::string parent =
      random() % 16 == 0 ? target.seeds[random() % target.seeds.size()] : std::string(data, size);
  return ostraka::fuzz::mutated(parent, target, random).copy(data, capacity);
}
}

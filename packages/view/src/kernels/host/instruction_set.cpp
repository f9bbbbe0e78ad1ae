#include "instruction_set.hpp"

#include <cstdlib>
#include <ostraka/sharding/error.hpp>
#include <string>

namespace ostraka::detail {

const InstructionSet& choose_instructions() {
  const char* setting = std::getenv("OSTRAKA_SIMD");
  const std::string cap = setting != nullptr ? setting : "";
  if (cap == "portable") return portable_instructions();
  if (!cap.empty() && cap != "avx2" && cap != "avx512") {
    throw Error("OSTRAKA_SIMD is '" + cap + "'; set it to portable, avx2 or avx512, or unset it");
  }
  const InstructionSet* avx2 = avx2_instructions();
  return avx2 != nullptr ? *avx2 : portable_instructions();
}

}  // namespace ostraka::detail

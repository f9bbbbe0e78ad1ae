#pragma once

#include <array>

#include "kernels/simd/instruction_set.hpp"

namespace ostraka::detail::simd {

/// A function that is compiled for each instruction set. A call takes the form for this processor.
/// None is declared `const`, since HIP would copy it to the device.
template <class Function>
struct Dispatched {
  operator Function*() const {
    Function* const own = by_set[static_cast<int>(instruction_set())];
    return own != nullptr ? own : baseline;
  }

  Function* baseline;
  std::array<Function*, 5> by_set;
};

}  // namespace ostraka::detail::simd

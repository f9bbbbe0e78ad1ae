// The public headers' arithmetic, as a program that is compiled with -ffast-math has it.
#pragma once

#include <cstdint>

namespace ostraka::test {

std::uint16_t fast_float16_bits(double value);
std::uint16_t fast_bfloat16_bits(double value);
float fast_float16_value(std::uint16_t bits);

}  // namespace ostraka::test

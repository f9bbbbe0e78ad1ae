#pragma once

// Catch2 2.13 and 3.x behind one header: the macros, GENERATE, `Approx` and `ContainsSubstring`.

#if OSTRAKA_CATCH_MAJOR >= 3

#include <catch2/catch_approx.hpp>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

#else

#include <catch2/catch.hpp>
#include <string>

// NOLINTNEXTLINE(readability-identifier-naming): the name that Catch2 3 gives it.
inline auto ContainsSubstring(const std::string& text) { return Catch::Matchers::Contains(text); }

#endif

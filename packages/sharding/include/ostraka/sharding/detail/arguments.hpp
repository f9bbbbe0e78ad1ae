#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace ostraka::detail {

template <class T>
concept Integral = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// Any integer, so that a braced list may mix `int` and `size_t` without a narrowing error.
struct Integer {
  template <Integral T>
  constexpr Integer(T number) : value(static_cast<std::int64_t>(number)) {}

  std::int64_t value;
};

/// A vector, array or span of integers. Strings are not.
template <class T>
concept IntegerList =
    Integral<typename T::value_type> && !std::is_same_v<typename T::value_type, char> &&
    requires(const T& list) {
  list.begin();
  list.end();
};

/// Taken as a template parameter, so that `{"dp", 2}` is never read as a pointer and a length.
template <class T>
concept Text = std::is_convertible_v<const T&, std::string_view>;

}  // namespace ostraka::detail

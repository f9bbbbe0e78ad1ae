/// @file
/// All calls are local, and only `parse_shape` throws.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <ostraka/sharding/detail/arguments.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ostraka {

/// An argument that is one integer for each dim: `{n, m}`, `{}`, a vector, an array or a span.
class Shape {
 public:
  Shape() = default;

  Shape(std::initializer_list<detail::Integer> values) {
    values_.reserve(values.size());
    for (const detail::Integer number : values) values_.push_back(number.value);
  }

  template <detail::IntegerList List>
  Shape(const List& values) : values_(values.begin(), values.end()) {}

  /// One for each dim.
  const std::vector<std::int64_t>& values() const { return values_; }

 private:
  std::vector<std::int64_t> values_;
};

/// "(5, 3)", "(5)" or "()".
std::string to_string(std::span<const std::int64_t> shape);

/// Reads "5,3", "5x3", "(5, 3)" or "[5,]"; no text is a scalar. Throws `ParseError`.
std::vector<std::int64_t> parse_shape(std::string_view text);

}  // namespace ostraka

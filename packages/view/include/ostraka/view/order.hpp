/// @file
/// All calls are local. Dims that make no order are a `ShardingError`.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <ostraka/sharding/limits.hpp>
#include <span>
#include <string>

namespace ostraka {

/// A memory order: the dims from slowest to fastest. `Order{0, 2, 1}` has dim 1 fastest.
class Order {
 public:
  /// No dims; as an option, the memory space's default order.
  Order() = default;
  /// Throws `ShardingError` unless every dim appears once. Dims may be negative.
  explicit Order(std::span<const int> dims);
  Order(std::initializer_list<int> dims) : Order(std::span<const int>(dims.begin(), dims.size())) {}

  /// As `Kokkos::LayoutRight`: row-major.
  static Order right(int dims);
  /// As `Kokkos::LayoutLeft`: column-major.
  static Order left(int dims);

  /// The number of dims.
  int dims() const { return size_; }
  /// The dim at a level; level 0 is the slowest.
  int operator[](int level) const { return dims_[level]; }

  friend bool operator==(const Order&, const Order&) = default;

 private:
  std::array<std::int8_t, max_dims> dims_{};
  std::int8_t size_ = 0;
};

/// "LayoutRight", "LayoutLeft" or "Order{0, 2, 1}".
std::string to_string(const Order& order);

}  // namespace ostraka

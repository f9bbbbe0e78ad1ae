/// @file
/// All calls are local. An empty value throws `Error`, and a dim out of range `ShardingError`.
#pragma once

#include <cstdint>
#include <memory>
#include <ostraka/kernels/element_type.hpp>
#include <vector>

namespace ostraka {

class Value;

namespace detail {

class Recorder;

/// Throws `Error` for an empty value.
Recorder& recorder_of(const Value& value);

}  // namespace detail

/// A tensor in a recorded program: a shape and a type, but no data and no sharding yet. Operations
/// on values add to their program, which lives as long as any of them.
class Value {
 public:
  /// No value: every call but assignment and the test for one throws.
  Value() = default;
  /// Whether it is a value of some program.
  explicit operator bool() const { return recorder_ != nullptr; }

  /// Its number in its program.
  int id() const { return id_; }
  /// The global extents.
  std::vector<std::int64_t> shape() const;
  /// The number of dims.
  int dims() const;
  /// The dim may be negative.
  std::int64_t extent(int dim) const;
  /// The type of its elements.
  ElementType element_type() const;

 private:
  friend class detail::Recorder;
  friend detail::Recorder& detail::recorder_of(const Value& value);

  std::shared_ptr<detail::Recorder> recorder_;
  int id_ = -1;
};

}  // namespace ostraka

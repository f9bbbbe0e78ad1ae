#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "parts/part.hpp"

namespace ostraka::detail {

/// Reads stretches of a file into memory with few requests. Stretches that follow each other less
/// than a page apart share one, through a buffer of fixed size; a lone one goes straight to its
/// place.
class SpanReader {
 public:
  explicit SpanReader(SpanVisitor read) : read_(std::move(read)) {}

  void add(std::int64_t offset, std::int64_t bytes, std::byte* target);
  /// Reads all that was added.
  void flush();

 private:
  struct Span {
    std::int64_t offset;
    std::int64_t bytes;
    std::byte* target;
  };

  SpanVisitor read_;
  std::vector<Span> pending_;
  std::vector<std::byte> buffer_;
};

}  // namespace ostraka::detail

#pragma once

#include <cstddef>
#include <cstdint>
#include <ostraka/io/detail/input_file.hpp>
#include <vector>

namespace ostraka::detail {

/// Reads stretches of a file into memory with few requests. Stretches less than a page apart share
/// one, through a buffer of fixed size; a lone one goes straight to its place.
class SpanReader {
 public:
  /// Elements that are neighbours in the file are put `target_step` bytes apart.
  SpanReader(const InputFile& file, std::int64_t element_bytes, std::int64_t target_step);

  /// Offsets must ascend from call to call.
  void add(std::int64_t offset, std::int64_t elements, std::byte* target);
  /// Reads all that was added.
  void flush();

 private:
  struct Span {
    std::int64_t offset;
    std::int64_t bytes;
    std::byte* target;
  };

  bool contiguous() const { return target_step_ == element_bytes_; }
  void enqueue(const Span& span);
  void scatter(const Span& span, const std::byte* from) const;

  const InputFile& file_;
  std::int64_t element_bytes_;
  std::int64_t target_step_;
  std::vector<Span> pending_;
  std::vector<std::byte> buffer_;
};

}  // namespace ostraka::detail

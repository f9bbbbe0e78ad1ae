#include "span_reader.hpp"

#include <cstring>

namespace ostraka::detail {
namespace {

constexpr std::int64_t buffer_bytes = 1 << 20;
constexpr std::int64_t page_bytes = 4096;  // the system reads a smaller gap from disk anyway
constexpr std::size_t most_spans = 1 << 15;

}  // namespace

void SpanReader::add(std::int64_t offset, std::int64_t bytes, std::byte* target) {
  if (!pending_.empty()) {
    const std::int64_t gap = offset - (pending_.back().offset + pending_.back().bytes);
    const std::int64_t request = offset + bytes - pending_.front().offset;
    const bool near = gap >= 0 && gap < page_bytes;
    if (!near || request > buffer_bytes || pending_.size() == most_spans) flush();
  }
  pending_.push_back({offset, bytes, target});
}

void SpanReader::flush() {
  if (pending_.empty()) return;
  const Span& first = pending_.front();
  const std::int64_t bytes = pending_.back().offset + pending_.back().bytes - first.offset;
  if (pending_.size() == 1) {
    read_(first.offset, bytes, first.target);
  } else {
    if (std::ssize(buffer_) < bytes) buffer_.resize(bytes);
    read_(first.offset, bytes, buffer_.data());
    for (const Span& span : pending_) {
      std::memcpy(span.target, &buffer_[span.offset - first.offset], span.bytes);
    }
  }
  pending_.clear();
}

}  // namespace ostraka::detail

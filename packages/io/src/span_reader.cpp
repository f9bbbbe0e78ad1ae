#include "span_reader.hpp"

#include <algorithm>
#include <cstring>

namespace ostraka::detail {
namespace {

constexpr std::int64_t buffer_bytes = 1 << 20;
constexpr std::int64_t page_bytes = 4096;  // the system reads a smaller gap from disk anyway
constexpr std::size_t most_spans = 1 << 15;

}  // namespace

SpanReader::SpanReader(const InputFile& file, std::int64_t element_bytes, std::int64_t target_step)
    : file_(file), element_bytes_(element_bytes), target_step_(target_step) {}

void SpanReader::add(std::int64_t offset, std::int64_t elements, std::byte* target) {
  if (contiguous()) return enqueue({offset, elements * element_bytes_, target});
  const std::int64_t part = std::max<std::int64_t>(1, buffer_bytes / element_bytes_);
  for (std::int64_t done = 0; done < elements; done += part) {
    enqueue({offset + done * element_bytes_, std::min(part, elements - done) * element_bytes_,
             target + done * target_step_});
  }
}

void SpanReader::enqueue(const Span& span) {
  if (!pending_.empty()) {
    const std::int64_t gap = span.offset - (pending_.back().offset + pending_.back().bytes);
    const std::int64_t request = span.offset + span.bytes - pending_.front().offset;
    if (gap >= page_bytes || request > buffer_bytes || pending_.size() == most_spans) flush();
  }
  pending_.push_back(span);
}

void SpanReader::flush() {
  if (pending_.empty()) return;
  const Span& first = pending_.front();
  const std::int64_t bytes = pending_.back().offset + pending_.back().bytes - first.offset;
  if (pending_.size() == 1 && contiguous()) {
    file_.read(first.offset, bytes, first.target);
  } else {
    if (std::ssize(buffer_) < bytes) buffer_.resize(bytes);
    file_.read(first.offset, bytes, buffer_.data());
    for (const Span& span : pending_) scatter(span, &buffer_[span.offset - first.offset]);
  }
  pending_.clear();
}

void SpanReader::scatter(const Span& span, const std::byte* from) const {
  if (contiguous()) {
    std::memcpy(span.target, from, span.bytes);
    return;
  }
  for (std::int64_t i = 0; i < span.bytes / element_bytes_; ++i) {
    std::memcpy(span.target + i * target_step_, from + i * element_bytes_, element_bytes_);
  }
}

}  // namespace ostraka::detail

#include "index_list.hpp"

#include <algorithm>
#include <numeric>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/detail/run_math.hpp>

namespace ostraka::detail {
namespace {

using std::int64_t;

/// Intersects two runs by cutting the `inner` one with each block of the `outer` one.
class RunPair {
 public:
  RunPair(const LocalRun& source, const LocalRun& target, Segments& out)
      : source_is_outer_(source.run.count == 1 ||
                         (target.run.count > 1 && source.run.stride >= target.run.stride)),
        outer_(source_is_outer_ ? source : target),
        inner_(source_is_outer_ ? target : source),
        out_(out) {}

  void intersect() {
    const Run& outer = outer_.run;
    const Run& inner = inner_.run;
    if (outer.count == 1) return add_blocks(0, 1, 0);

    // Outer blocks [first, last) touch the inner run's span. Those wholly inside it meet the same
    // pattern again after a common period.
    int64_t first = count_below(outer, inner.start) / outer.length;
    int64_t last = ceil_div(count_below(outer, end_of(inner)), outer.length);
    if (first < last && block_start(first) < inner.start) add_blocks(first++, 1, 0);
    const bool ragged = first < last && block_start(last - 1) + outer.length > end_of(inner);
    if (ragged) --last;
    const int64_t period = inner.stride / std::gcd(inner.stride, outer.stride);
    for (int64_t block = first; block < last && block - first < period; ++block) {
      add_blocks(block, ceil_div(last - block, period), period);
    }
    if (ragged) add_blocks(last, 1, 0);
  }

 private:
  /// Local indices, or steps between them, on the two sides.
  struct Pair {
    int64_t outer = 0;
    int64_t inner = 0;
  };

  int64_t block_start(int64_t block) const { return outer_.run.start + block * outer_.run.stride; }

  /// Adds what lies in `repeats` outer blocks that are `period` blocks apart.
  void add_blocks(int64_t block, int64_t repeats, int64_t period) {
    const Run& outer = outer_.run;
    const Run& inner = inner_.run;
    const int64_t begin = block_start(block);
    Pair leap;
    if (repeats > 1) {
      leap = {period * outer.length, period * outer.stride / inner.stride * inner.length};
    }
    for_each_part_within(inner, begin, begin + outer.length, [&](const Run& part, int64_t number) {
      const Pair start{outer_.local + block * outer.length + (part.start - begin),
                       inner_.local + number};
      const Pair step{part.stride, part.length};
      // A segment has one stride, and here are two: the one with fewer steps is unrolled.
      if (part.count <= repeats) {
        add_rows(start, part.length, part.count, step, repeats, leap);
      } else {
        add_rows(start, part.length, repeats, leap, part.count, step);
      }
    });
  }

  void add_rows(Pair start, int64_t length, int64_t rows, Pair row_step, int64_t count, Pair step) {
    for (int64_t row = 0; row < rows; ++row) {
      const Pair at{start.outer + row * row_step.outer, start.inner + row * row_step.inner};
      out_.add(source_is_outer_
                   ? Segment{0, length, count, at.outer, step.outer, at.inner, step.inner}
                   : Segment{0, length, count, at.inner, step.inner, at.outer, step.outer});
    }
  }

  bool source_is_outer_;
  const LocalRun& outer_;
  const LocalRun& inner_;
  Segments& out_;
};

/// Makes a segment one block if it has no gaps on either side.
void close_up(Segment& s) {
  if (s.count > 1 && (s.source_stride != s.length || s.target_stride != s.length)) return;
  s.length *= s.count;
  s.count = 1;
  s.source_stride = s.target_stride = s.length;
}

bool join(Segment& last, const Segment& next) {
  const int64_t source_step =
      next.source_start - (last.source_start + (last.count - 1) * last.source_stride);
  const int64_t target_step =
      next.target_start - (last.target_start + (last.count - 1) * last.target_stride);
  if (source_step < last.length || target_step < last.length) return false;
  if (last.count == 1 && next.count == 1 && source_step == last.length &&
      target_step == last.length) {
    last.length += next.length;
    close_up(last);
    return true;
  }
  const auto in_step = [&](const Segment& s) {
    return s.count == 1 || (s.source_stride == source_step && s.target_stride == target_step);
  };
  if (last.length != next.length || !in_step(last) || !in_step(next)) return false;
  last.count += next.count;
  last.source_stride = source_step;
  last.target_stride = target_step;
  return true;
}

}  // namespace

void IndexList::assign(std::span<const Run> all, Interval window, bool renumber) {
  runs.clear();
  size = 0;
  ascending = true;
  int64_t earlier = 0;
  for (const Run& run : all) {
    for_each_part_within(run, window.begin, window.end, [&](const Run& part, int64_t number) {
      if (!runs.empty() && end_of(runs.back().run) > part.start) ascending = false;
      runs.push_back({part, renumber ? size : earlier + number});
      size += size_of(part);
    });
    earlier += size_of(run);
  }
}

void Segments::add(Segment segment) {
  close_up(segment);
  segment.position = extent;
  extent += segment.length * segment.count;
  if (list.empty() || !join(list.back(), segment)) list.push_back(segment);
}

Segments intersect(const IndexList& source, const IndexList& target) {
  Segments out;
  for (const LocalRun& from : source.runs) {
    auto to = target.runs.begin();
    if (target.ascending) {
      to = std::partition_point(to, target.runs.end(), [&](const LocalRun& candidate) {
        return end_of(candidate.run) <= from.run.start;
      });
    }
    for (; to != target.runs.end(); ++to) {
      if (target.ascending && to->run.start >= end_of(from.run)) break;
      RunPair(from, *to, out).intersect();
    }
  }
  return out;
}

}  // namespace ostraka::detail

// The peers see every tensor as a row-major matrix on two ranks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "harness/race.hpp"

namespace bench {

using Index = std::int64_t;

/// A rectangle of global indices.
struct Box {
  Index r0, r1, c0, c1;

  Index rows() const { return r1 - r0; }
  Index cols() const { return c1 - c0; }
  Index size() const { return rows() * cols(); }
  Box operator&(const Box& b) const {
    return {std::max(r0, b.r0), std::min(r1, b.r1), std::max(c0, b.c0), std::min(c1, b.c1)};
  }
  Box slice(Index first, Index count) const {
    return {r0 + first, std::min(r1, r0 + first + count), c0, c1};
  }
};

/// The dense storage of a box.
struct Block {
  double* data;
  Box box;

  double* at(const Box& part) const {
    return data + (part.r0 - box.r0) * box.cols() + part.c0 - box.c0;
  }
};

inline void copy(const Block& to, const Block& from, const Box& part) {
  double* target = to.at(part);
  const double* source = from.at(part);
  for (Index r = 0; r < part.rows(); ++r) {
    std::memcpy(target + r * to.box.cols(), source + r * from.box.cols(), part.cols() * 8);
  }
}

/// Doubles that start on a cache line, touched before any timing. Copies share them.
class Buffer {
 public:
  explicit Buffer(Index size)
      : data_(static_cast<double*>(std::aligned_alloc(64, (size / 8 + 1) * 64)), std::free) {
    std::fill_n(data_.get(), size, 1.0);
  }
  double* data() const { return data_.get(); }

 private:
  std::shared_ptr<double> data_;
};

enum class Cut { rows, columns, copies, terms };

/// A move of a matrix between two ranks, and this rank's memory for it.
struct MatrixMove {
  Index rows, cols;
  Cut from, to;
  double* input = nullptr;
  double* output = nullptr;
  int me = world_rank();
  int other = 1 - me;

  Box box(Cut cut, int rank) const {
    const auto edge = [](Index n, int k) { return std::min(n, (n + 1) / 2 * k); };
    if (cut == Cut::rows) return {edge(rows, rank), edge(rows, rank + 1), 0, cols};
    if (cut == Cut::columns) return {0, rows, edge(cols, rank), edge(cols, rank + 1)};
    return {0, rows, 0, cols};
  }
  Box part(int sender, int receiver) const { return box(from, sender) & box(to, receiver); }
  Box kept() const { return part(me, me); }
  Box sent() const { return part(me, other); }
  Box received() const { return part(other, me); }
  Block in() const { return {input, box(from, me)}; }
  Block out() const { return {output, box(to, me)}; }
};

/// Numbers the input from `first` and spoils the output; then expects the numbers in the output.
Check numbering_check(const MatrixMove& move, Index first = 0);

}  // namespace bench

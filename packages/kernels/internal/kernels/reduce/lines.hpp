// Running sums and selections along one dim. A *line* is the elements that differ in that dim
// alone. Hosts give a thread whole lines. A device cuts them into parts, if it has too few to keep
// it busy.
#pragma once

#include "kernels/map/pass.hpp"
#include "kernels/memory/scratch_buffer.hpp"

namespace ostraka::detail {

/// Of an array and of a result that may differ from it in the extent of `dim`. They are numbered
/// row-major.
struct Lines {
  Lines(const PassArray& operand, const PassArray& output, int dim);

  /// The same number for each line, none of which is much shorter than `least_length`.
  std::int64_t count_parts(bool on_device, std::int64_t least_length) const;

  PassTensor from, to;
  DeviceWalk across;  ///< The result is tensor 0, and the operand 1.
  Loop along;         ///< With the operand's extent.
  std::int64_t count;
};

/// Sums are kept in `double`, in `int64_t` or in two `double`s, and rounded once.
class RunningSum {
 public:
  explicit RunningSum(Space space) : parts_(memory_of(space), "ostraka::cumsum") {}

  static ElementType total_type(ElementType type);
  void reserve(const Lines& lines, bool on_device);

  /// Writes each line's total to `totals`, unless that is null. It must come before `write`.
  void add_up(const Launcher& launcher, const Lines& lines, bool backward, std::byte* totals);
  /// `starts` has what comes before each line, or is null. The result may be the operand.
  void write(const Launcher& launcher, const Lines& lines, bool backward, const std::byte* starts);

 private:
  ScratchBuffer parts_;
};

/// An element that may be among the first k. One with an `index` of -1 fills a list that has fewer.
struct Candidate {
  /// The higher key wins, and then the lower index.
  OSTRAKA_INLINE bool beats(const Candidate& other) const {
    return key != other.key ? key > other.key : std::uint64_t(index) < std::uint64_t(other.index);
  }

  std::uint64_t key = 0;
  std::int64_t index = -1;
};

/// Finds the k largest or smallest elements of each line, as lists with the winner first. NaN is
/// above all numbers.
class Selection {
 public:
  Selection(Space space, std::int64_t k) : k_(k), parts_(memory_of(space), "ostraka::topk") {}

  void reserve(const Lines& lines, bool on_device);
  void select(const Launcher& launcher, const Lines& lines, bool largest, Candidate* lists);
  /// The first k of two lists for each line. An index that is in both counts once.
  void merge(const Launcher& launcher, std::int64_t lines, const Candidate* a, const Candidate* b,
             Candidate* merged) const;
  /// Into the result, which holds `int64_t`.
  void write_indices(const Launcher& launcher, const Lines& lines, const Candidate* lists) const;

 private:
  std::int64_t count_parts(const Lines& lines, bool on_device) const;

  std::int64_t k_;
  ScratchBuffer parts_;
};

}  // namespace ostraka::detail

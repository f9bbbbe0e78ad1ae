#pragma once

#include <span>

#include "kernels/copy/tile_queue.hpp"
#include "outgoing_choices.hpp"

namespace ostraka::detail::experts {

/// Makes a batch's tables by kernels: on the device, if the form uses one. The host then sees the
/// messages, and a few numbers for each rank and expert.
class TableMaker {
 public:
  /// The kernels have finished, so the host may read it.
  struct Outgoing {
    std::span<const KeyRun> runs;  ///< One more follows, where the last ends.
    const Choice* messages;
  };

  explicit TableMaker(const DispatchForm& form);

  /// Both calls are on this instance, until `close`.
  void open(const Execution& exec, bool host_reads_routing);
  void close() { kernels_.close(); }

  Outgoing sort(const Matrix& experts, const Matrix& weights);
  /// For those choices, and for a batch that is laid out for them and for the ones that arrived.
  void fill(BatchState& batch, const Choice* arrived, Index own_visits);

 private:
  /// Memory that kernels and the host both use.
  struct Exchanged {
    explicit Exchanged(const DispatchForm& form);

    ScratchBuffer routing, runs, messages, arrived, totals, offsets;
  };

  void reserve_sent(std::int64_t choices);
  void reserve_arrived(std::int64_t choices, std::int64_t sources);
  template <class T>
  const T* convert(const Matrix& from, std::int64_t offset_bytes);
  void fill_token_tables(const BatchState& batch, Index own_visits);
  void fill_row_tables(const BatchState& batch, const Choice* arrived);
  const Launcher& launcher() const { return kernels_.launcher(); }
  void wait();

  const DispatchForm& form_;
  TileQueue kernels_;
  Tile any_routing_;  ///< A call's routing is a window of it.
  Numbering numbering_;
  Exchanged exchanged_;
  ScratchBuffer experts_, routing_, sent_, arrived_, rows_;
  SortedChoices sorted_{};
};

}  // namespace ostraka::detail::experts

#pragma once

#include <functional>

#include "kernels/rows/numbering.hpp"
#include "kernels/rows/row_array.hpp"
#include "view/rows/row_router.hpp"

namespace ostraka::detail {

/// Sends each of a rank's rows to one rank, and answers back. Rows arrive by source, and then in
/// the source's order. All calls but the constructor and `connect` are collective over the group,
/// of which this rank must be a member, and all memory lies where its kernels run.
class RowExchange {
 public:
  static constexpr std::int64_t most_rows = INT32_MAX - 1;

  /// With `prepared`, a change of peers allocates nothing in a small group.
  RowExchange(const RowGroup& group, const std::string& operation, bool on_device, bool prepared);
  RowExchange(const RowExchange&) = delete;
  RowExchange& operator=(const RowExchange&) = delete;

  const RowGroup& group() const { return group_; }
  bool on_device() const { return on_device_; }
  void reserve(std::int64_t rows);

  /// `find(destinations)` launches the kernels that give each row its position, or the group's size
  /// to leave it out. `check` runs once they have finished. If either throws on any rank, all
  /// throw, and the last routing stays. The host waits for `exec`.
  void route(const Execution& exec, std::int64_t rows,
             const std::function<void(std::int32_t*)>& find, const std::function<void()>& check);
  /// For `check`. It is -1 if no row is left out.
  std::int32_t first_left_out() const { return first_left_out_; }
  /// Routes nothing, but throws on all ranks what `check` throws on any.
  void agree(const std::function<void()>& check);
  /// Routes one row between ranks that know each other. Either may be -1.
  void connect(int destination, int source);

  std::int64_t arrivals() const { return routing_.arrived.total(); }

  /// From arrays with a row for each that was routed, to as many with one for each arrival.
  void send(const Execution& exec, std::span<const RowArray> from, std::span<const RowArray> to);
  void send(const Execution& exec, const RowArray& from, const RowArray& to) {
    send(exec, {&from, 1}, {&to, 1});
  }
  /// The other way.
  void send_back(const Execution& exec, const RowArray& from, const RowArray& to);

  struct Routing : RowPeers {
    Shares sent, arrived;
    const std::int32_t* order = nullptr;  ///< The rows, by destination.
    std::uint32_t serial = 0;
  };

 private:
  class Mover;

  void list_peers(std::span<const std::int32_t> runs);

  RowGroup group_;
  std::string operation_;
  bool on_device_;
  RowRouter router_;
  Numbering numbering_;
  ScratchBuffer keys_, order_, next_order_, runs_;
  Routing routing_;
  std::int32_t first_left_out_ = -1;
  std::shared_ptr<Mover> mover_;
};

}  // namespace ostraka::detail

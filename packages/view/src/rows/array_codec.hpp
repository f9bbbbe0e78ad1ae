#pragma once

#include "view/rows/row_exchange.hpp"
#include "view/rows/row_mover.hpp"

namespace ostraka::detail {

/// The messages of a `RowExchange`. An item is one row of each array, one after another or, where a
/// row of the only array is too long for that, an element.
class ArrayCodec final : public RowCodec {
 public:
  struct Call {
    const RowExchange::Routing* routing = nullptr;
    bool outward = true;
    std::span<const RowArray> from, to;
    bool whole_rows = true;
  };

  /// The call must be on its way, or on the stream, before its arguments go.
  void bind(const Execution& exec, bool on_device, const Call& call);

  void begin_round(int /*round*/) override {}
  std::int64_t item_bytes() const override { return item_bytes_; }
  std::int64_t items_to(int peer) const override {
    return shares(call_.outward).count(peer) * items_in_row_;
  }
  std::int64_t items_from(int peer) const override {
    return shares(!call_.outward).count(peer) * items_in_row_;
  }
  void pack(int peer, std::int64_t first, std::int64_t count, std::byte* wire,
            bool streaming) override;
  void unpack(int peer, std::int64_t first, std::int64_t count, const std::byte* wire) override;
  void release() override { kernels_.close(); }
  RowQueue& kernels() override { return kernels_; }

 private:
  /// The *routed* end has the rows that were given destinations.
  const Shares& shares(bool routed_end) const {
    return routed_end ? call_.routing->sent : call_.routing->arrived;
  }
  RowArray share_of(RowArray array, bool routed_end, int peer) const;
  RowArray on_wire(std::size_t array, const std::byte* wire, std::int64_t first) const;
  void copy_items(RowArray to, RowArray from, std::int64_t first, std::int64_t count,
                  bool streaming);

  RowQueue kernels_;
  Call call_;
  std::int64_t item_bytes_ = 1, items_in_row_ = 1;
};

}  // namespace ostraka::detail

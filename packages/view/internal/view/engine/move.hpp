#pragma once

#include <optional>

#include "comm/stream_transfer.hpp"
#include "view/engine/move_plan.hpp"
#include "view/engine/pending.hpp"
#include "view/engine/round_codec.hpp"
#include "view/engine/shared_workspace.hpp"

namespace ostraka::detail {

/// Runs a plan, one call at a time. Between calls it holds no Views.
class Move final : public Payload, public Pending, public std::enable_shared_from_this<Move> {
 public:
  /// A persistent move keeps its scratch from call to call.
  Move(MoveForm form, bool persistent, const Panel* panel = nullptr);

  const MovePlan& plan() const { return plan_; }
  void reserve_scratch(std::int64_t bytes);
  std::int64_t scratch_size() const { return scratch_ ? scratch_->bytes() : 0; }

  /// The Views must fit the plan's form. A rank with several boxes lists them as one field.
  void start(const Execution& exec, const Fields& sources, const Fields& targets, bool overlapped);
  bool test() override;
  void wait() override;
  void precede(const Kokkos::DefaultExecutionSpace& exec) override;
  void leave_to_stream() noexcept override;
  /// Throws if a request is open, and finishes one that was dropped.
  void require_idle();

 private:
  bool begin_round(int round, bool earliest, RoundForm& form) override;
  void resume_round(int round) override;
  Message outgoing(int send) override { return codec_->outgoing(send); }
  Message incoming(int receive) override { return codec_->incoming(receive); }
  void pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to,
            bool streaming) override {
    codec_->pack(send, offset, bytes, to, streaming);
  }
  void unpack(int receive, std::int64_t offset, std::int64_t bytes,
              std::span<const Arrival> terms) override {
    codec_->unpack(receive, offset, bytes, terms);
  }
  bool unpack_through(std::int64_t offset, std::int64_t bytes, std::span<const Arrival> terms,
                      std::byte* scratch, std::span<const RingSlot> copies) override {
    return codec_->unpack_through(offset, bytes, terms, scratch, copies);
  }
  void landed(int receive, const Arrival& message) override { codec_->landed(receive, message); }
  void flush() override;
  void lend(std::span<Loan> loans) override { codec_->lend(loans); }
  void finish() override;
  void release() noexcept override;
  void abandon() noexcept override;
  std::string describe() const override;

  bool races_with(const Footprint& elements, Access access) const override;
  std::shared_ptr<Pending> shared() override { return shared_from_this(); }
  /// Calls `visit(footprint, access)` for what the move does to one of its Views.
  template <class Visit>
  void for_each_access(const AnyShardedView& view, Access access, const Visit& visit) const;
  void finish_racing_requests(const Execution& exec, const Fields& views, Access access) const;

  // In move_on_stream.cpp.
  void start_on_stream(TransferRun run);
  StreamTransfer::Lanes whole_lanes();

  void find_workspaces();
  void bind(const Fields& sources, const Fields& targets);
  void set_aside_overlapping_sources(const Fields& sources, const Fields& targets);
  void fill_identity();
  RoundEnd end_of(Store store, const DimArray& stage_extents, Values values, Side side);

  MovePlan plan_;
  bool persistent_;
  Transfer transfer_;
  std::optional<StreamTransfer> stream_transfer_;  ///< If set, it takes the place of `transfer_`.
  TileQueue kernels_;
  std::vector<RoundCodec> codecs_;  ///< Each remembers the last round that it served.
  RoundCodec* codec_ = nullptr;
  std::shared_ptr<SharedWorkspace> lanes_;
  std::shared_ptr<SharedWorkspace> stages_;
  std::optional<Buffer> scratch_;
  std::optional<Buffer> whole_scratch_;  ///< For a collective in one call, if a View has gaps.

  // The current call.
  std::vector<AnyShardedView> views_;  ///< The sources, then the targets.
  std::vector<FieldMemory> sources_;
  std::vector<FieldMemory> targets_;
  std::vector<FieldMemory> reads_;  ///< Of a round that does not read the sources.
  std::vector<FieldMemory> writes_;
  bool streaming_ = false;
  bool stays_on_instance_ = false;  ///< It is only kernels, which the caller's instance orders.
  bool as_collective_ = false;
  Order stream_order_;  ///< Of all messages on a stream.
  Workspace::Lease stage_;
};

}  // namespace ostraka::detail

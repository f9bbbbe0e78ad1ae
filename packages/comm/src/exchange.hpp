#pragma once

#include "receiver.hpp"
#include "sender.hpp"

namespace ostraka::detail {

/// One round of a transfer: steps its senders and receivers in turn, so that packing, local
/// copying and unpacking overlap the messages.
class Exchange {
 public:
  Exchange(Context& context, const RoundPeers& peers, const TransferOptions& options);

  void take_tickets();
  void begin(RoundState& state, bool earliest);
  /// Gives every message one step, and says whether any got further. With `posting_only`, nothing
  /// is done that could as well be done later.
  bool advance(RoundState& state, bool earliest, bool posting_only);
  bool done() const {
    return first_sender_ == senders_.size() && first_receiver_ == receivers_.size();
  }

  void end();

  void add_peers(std::vector<int>& peers) const;
  void add_silent_peers(std::vector<int>& peers) const;
  void abandon() noexcept;

 private:
  bool advance_senders(RoundState& state, bool earliest);
  bool connect_receivers(RoundState& state, bool earliest);
  bool advance_receivers(RoundState& state, bool earliest, bool idle);

  std::vector<Sender> senders_;
  std::vector<Receiver> receivers_;
  std::vector<int> peers_;
  std::size_t first_sender_ = 0;  ///< Those before it are done.
  std::size_t first_receiver_ = 0;
  double share_sent_ = 0;
  bool has_rings_ = false;
};

}  // namespace ostraka::detail

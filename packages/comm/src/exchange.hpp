#pragma once

#include <functional>

#include "receiver.hpp"
#include "sender.hpp"

namespace ostraka::detail {

/// For each direction, the first open transfer that has messages in it, if that is another. Only
/// that one may take the workspace's reserve for the direction.
using Earlier = std::array<const Awaited*, 2>;

/// One round of a transfer: steps its senders and receivers in turn, so that packing, local
/// copying and unpacking overlap the messages.
class Exchange {
 public:
  using FindChannel = std::function<Channel&(int peer, Direction direction)>;

  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  void set_peers(const Context& context, const RoundPeers& peers, const TransferOptions& options,
                 const FindChannel& channel_for);

  int messages() const { return messages_; }

  std::span<Sender> senders() { return senders_; }

  void begin(RoundState& state, const Earlier& earlier);
  /// Makes the state this round's again, after another has had it.
  void resume(RoundState& state) const;
  /// Gives every message one step, and says whether any got further. With `posting_only`, nothing
  /// is done that could as well be done later.
  bool advance(RoundState& state, const Earlier& earlier, bool posting_only);
  /// Takes what has come through shared memory, while the round before is not over.
  bool receive_ahead(RoundState& state) { return advance_receivers(state, false, true); }
  bool done() const {
    return first_sender_ == senders_.size() && first_receiver_ == receivers_.size();
  }
  void end();
  void abandon() noexcept;

  // What holds up the round, or one of its messages.
  bool has(const Dependency& message) const;
  void add_dependencies(const Earlier& earlier, Dependencies& list) const;
  Awaited::Stage add_dependencies_of(const Dependency& message, const Earlier& earlier,
                                     Dependencies& list) const;

 private:
  bool advance_senders(RoundState& state, bool earliest);
  bool connect_receivers(RoundState& state, bool earliest, bool known_paths_only);
  bool advance_receivers(RoundState& state, bool earliest, bool idle);
  void track_patience(RoundState& state);

  void add_sender_dependencies(std::size_t sender, const Earlier& earlier,
                               Dependencies& list) const;
  void add_receiver_dependencies(std::size_t receiver, const Earlier& earlier,
                                 Dependencies& list) const;

  std::vector<Sender> all_senders_;  ///< As many as it has ever had.
  std::vector<Receiver> all_receivers_;
  std::span<Sender> senders_;
  std::span<Receiver> receivers_;
  int messages_ = 0;
  int sends_on_node_ = 0;
  RoundForm form_;
  std::size_t leading_sender_ = 0;
  std::size_t first_sender_ = 0;  ///< Those before it are done.
  std::size_t first_receiver_ = 0;
  double share_sent_ = 0;
  double short_of_room_since_ = -1;
};

}  // namespace ostraka::detail

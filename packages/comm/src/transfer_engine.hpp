#pragma once

#include <list>

#include "exchange.hpp"
#include "relay.hpp"
#include "watchdog.hpp"

namespace ostraka::detail {

class Transfer::Engine final : public Awaited {
 public:
  /// The process's open transfers, in the order in which they started.
  static std::vector<Engine*>& open_engines();
  /// Takes those that are over off that list, which may destroy them.
  static void retire_finished();
  /// Takes one step of each, and says whether any got further. One that is `starting` only posts.
  /// A failure is kept for whoever waits on that transfer.
  static bool advance_all(const Engine* starting) noexcept;

  Engine(Context& context, const std::vector<RoundPeers>& rounds, const TransferOptions& options);

  void set_peers(const std::vector<RoundPeers>& rounds);
  void start(TransferRun run);
  /// Advances until this transfer is over or, unless `waiting`, until nothing more can be done now.
  bool poll(bool waiting);
  bool is_open() const { return open_; }
  bool is_batched() const { return state_.options.batched; }
  std::shared_ptr<Payload> payload() const { return state_.run.payload; }
  /// Fails the context, and with it all its open transfers.
  void fail(const std::string& cause) noexcept;

  std::string describe() const override { return state_.run.payload->describe(); }
  void add_dependencies(Dependencies& list) const override;
  Stage add_dependencies_of(const Dependency& message, Dependencies& list) const override;

 private:
  Channel& channel_for(int peer, Direction direction);
  void open_channels();
  bool advance(const Earlier& earlier, bool posting_only) noexcept;
  bool step(const Earlier& earlier, bool posting_only);
  bool begin_round(std::size_t round, const Earlier& earlier);
  void begin_relay(const Earlier& earlier);
  bool receive_ahead();
  void resume(std::size_t round);
  void end_round();
  /// Makes `earlier` what it is for the transfers after this one.
  void precede(Earlier& earlier) const;
  Earlier find_earlier() const;
  bool finish();
  void abandon(const std::string& cause) noexcept;
  const Exchange* current_round() const;

  RoundState state_;
  std::list<Channel> channels_;
  std::list<Channel> spare_channels_;
  std::uint64_t peers_serial_ = 0;  ///< Tells these peers from all others that any engine has had.
  std::array<bool, 2> has_messages_{};  ///< By direction.
  std::vector<Exchange> rounds_;
  std::size_t round_ = 0;
  std::size_t begun_ = 0;  ///< The rounds that have begun. With a relay, two are open.
  Relay relay_;
  bool open_ = false;
  std::string failure_;
  Watchdog watchdog_;
};

}  // namespace ostraka::detail

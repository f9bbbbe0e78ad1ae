#include <algorithm>
#include <exception>
#include <ostraka/sharding/error.hpp>
#include <utility>

#include "stream_queue.hpp"
#include "waves.hpp"

namespace ostraka::detail {
namespace {

/// Stream transfers are still under way when they return their memory, so they keep out of the
/// pool. The reserves are theirs alone, and the stream keeps them apart there.
class Reserves {
 public:
  explicit Reserves(Workspace* workspace) : workspace_(workspace) {
    if (workspace == nullptr) return;
    sends_ = workspace->take_reserve(Workspace::Use::send);
    receives_ = workspace->take_reserve(Workspace::Use::receive);
  }
  Reserves(const Reserves&) = delete;
  Reserves& operator=(const Reserves&) = delete;
  ~Reserves() {
    if (workspace_ == nullptr) return;
    workspace_->give_back(sends_);
    workspace_->give_back(receives_);
  }

  bool are_free() const {
    return workspace_ == nullptr || (sends_.data != nullptr && receives_.data != nullptr);
  }
  StreamTransfer::Lanes lanes() const { return {sends_.data, receives_.data, sends_.bytes}; }

 private:
  Workspace* workspace_;
  Workspace::Lease sends_;
  Workspace::Lease receives_;
};

}  // namespace

StreamTransfer::StreamTransfer(Context& context, std::vector<StreamRound> rounds, RankList members)
    : context_(context),
      rounds_(std::move(rounds)),
      waves_(std::make_unique<Waves>(context, std::move(members))) {
  list_peers();
}

void StreamTransfer::set_peers(const std::vector<RoundPeers>& rounds) {
  for (std::size_t round = 0; round < rounds.size(); ++round) rounds_[round].peers = rounds[round];
  list_peers();
}

void StreamTransfer::list_peers() {
  for (std::vector<int>& peers : peers_) peers.clear();
  for (const StreamRound& round : rounds_) {
    std::ranges::copy(round.peers.sends, std::back_inserter(peers_[outward]));
    for (const std::vector<int>& terms : round.peers.receives) {
      std::ranges::remove_copy(terms, std::back_inserter(peers_[inward]), context_.rank());
    }
  }
  const std::size_t messages = peers_[outward].size() + peers_[inward].size();
  for (std::vector<int>& peers : peers_) {
    std::ranges::sort(peers);
    peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
  }
  waves_->reserve(most_seals());
  StreamQueue::instance().reserve(2 * static_cast<std::size_t>(most_seals()), messages + 2);
}

StreamTransfer::~StreamTransfer() { detach(); }

int StreamTransfer::most_seals() const {
  return static_cast<int>(
      std::max({peers_[outward].size(), peers_[inward].size(), std::size_t{1}}));
}

void StreamTransfer::order(Stream earlier, Stream later) {
  context_.stream_transport()->order(earlier, later);
}

void StreamTransfer::prepare(Stream stream) {
  stream_ = stream;
  finish_batched_transfers();
  StreamQueue::instance().prepare(context_, stream);
}

void StreamTransfer::start(const TransferRun& run, const Seals& seals, const CollectiveCall* call,
                           const Lanes* whole) {
  Payload& payload = *run.payload;
  const Reserves reserves(run.workspace);
  try {
    if (!context_.usable()) throw CommError(context_.failure());
    StreamRun& open = StreamQueue::instance().add(context_, seals);
    RoundState state{context_, {}, run};
    const Waves::Start start{state, open, seals, whole != nullptr ? *whole : reserves.lanes(),
                             stream_};
    const std::array<int, 2> ring = call != nullptr ? waves_->ring(*call) : std::array<int, 2>{};
    open.open(*this, run,
              call != nullptr ? StreamRun::Peers{{{&ring[outward], 1}, {&ring[inward], 1}}}
                              : StreamRun::Peers{peers_[outward], peers_[inward]});
    for (int round = 0; round < (call != nullptr ? 1 : std::ssize(rounds_)); ++round) {
      if (!reserves.are_free() || !payload.begin_round(round, true, state.form)) {
        throw CommError("the device's workspace is held by an open request over MPI; wait for it");
      }
      call != nullptr ? waves_->run_collective(start, *call, whole != nullptr)
                      : waves_->run_round(start, rounds_[round], round);
    }
    payload.finish();
    open.mark = open.transport().mark(stream_);
  } catch (const std::exception& error) {
    if (context_.usable()) context_.fail(payload.describe() + ": " + error.what());
    if (failure_.empty()) failure_ = context_.failure();
    payload.abandon();
    throw_own_failure_from([] { StreamQueue::instance().throw_failure(); });
  }
}

template <class Work>
void StreamTransfer::throw_own_failure_from(const Work& work) {
  try {
    work();
  } catch (const CommError&) {
    if (failure_.empty()) throw;
  }
  if (!failure_.empty()) throw CommError(failure_);
}

bool StreamTransfer::test() {
  throw_own_failure_from([] { StreamQueue::instance().test(); });
  return !is_open();
}

void StreamTransfer::wait() {
  throw_own_failure_from(
      [&] { StreamQueue::instance().wait_through(is_open() ? run_->serial : 0); });
}

void StreamTransfer::precede(Stream stream) {
  if (is_open() && std::ranges::count(run_->streams, stream) == 0) {
    try {
      run_->streams.push_back(stream);
      run_->transport().follow(run_->mark, stream);
    } catch (const CommError& error) {
      StreamQueue::instance().fail(*run_, error.what());
    }
  }
  throw_own_failure_from([] { StreamQueue::instance().throw_failure(); });
}

void StreamTransfer::detach() noexcept {
  if (is_open()) run_->detach();
}

}  // namespace ostraka::detail

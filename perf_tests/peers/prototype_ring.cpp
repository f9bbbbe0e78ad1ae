// Chunks cross through a small ring in shared memory while the block that stays is copied directly.
// This beats MPI where the two cores share a cache, and so tells which targets apply.
#include <atomic>
#include <new>

#include "peers/peers.hpp"
#include "peers/vector_loops.hpp"

namespace bench {
namespace {

/// A queue of chunks with one writer and one reader.
struct Ring {
  static constexpr Index slots = 4, capacity = 8192;  // 4 x 64 KiB

  template <class Fill>
  bool push(Fill fill) {
    const Index n = written.load(std::memory_order_relaxed);
    if (n - read.load(std::memory_order_acquire) == slots) return false;
    fill(slot[n % slots]);
    written.store(n + 1, std::memory_order_release);
    return true;
  }

  template <class Drain>
  bool pop(Drain drain) {
    const Index n = read.load(std::memory_order_relaxed);
    if (written.load(std::memory_order_acquire) == n) return false;
    drain(slot[n % slots]);
    read.store(n + 1, std::memory_order_release);
    return true;
  }

  alignas(64) std::atomic<Index> written{0};
  alignas(64) std::atomic<Index> read{0};
  alignas(64) double slot[slots][capacity];
};

/// One ring in each direction, in an MPI shared window.
class RingPair {
 public:
  RingPair() {
    void* base = nullptr;
    MPI_Win_allocate_shared(sizeof(Ring) + 64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window_);
    outbox = new (segment(world_rank())) Ring;
    inbox = static_cast<Ring*>(segment(1 - world_rank()));
    MPI_Win_fence(0, window_);
  }
  ~RingPair() { MPI_Win_free(&window_); }

  Ring* outbox = nullptr;
  Ring* inbox = nullptr;

 private:
  void* segment(int rank) const {
    MPI_Aint bytes = 0;
    int unit = 0;
    void* base = nullptr;
    MPI_Win_shared_query(window_, rank, &bytes, &unit, &base);
    std::size_t space = bytes;
    return std::align(64, sizeof(Ring), base, space);
  }

  MPI_Win window_ = MPI_WIN_NULL;
};

void add_ring(Race& race, const Check& check, const MatrixMove& m, bool streamed) {
  const Block in = m.in(), out = m.out();
  const Box kept = m.kept(), sent = m.sent(), received = m.received();
  const Index step = Ring::capacity / std::max(sent.cols(), received.cols());
  const bool sums = m.from == Cut::terms;
  const auto write = out.box.size() > (1 << 20) ? stream_copy : copy;
  const auto fill = streamed ? stream_copy : copy;
  const auto rings = std::make_shared<RingPair>();

  race.add(streamed ? "ring-streamed" : "ring-cached", check, [=] {
    for (Index s = 0, r = 0; s < sent.rows() || r < received.rows();) {
      const Box going = sent.slice(s, step), coming = received.slice(r, step);
      const auto pack = [&](double* slot) { fill({slot, going}, in, going); };
      const auto unpack = [&](double* slot) {
        if (sums) return stream_add(out.at(coming), in.at(coming), slot, coming.size());
        write(out, {slot, coming}, coming);
      };
      if (s < sent.rows() && rings->outbox->push(pack)) {
        if (!sums) write(out, in, kept.slice(s, step));
        s += step;
      }
      if (r < received.rows() && rings->inbox->pop(unpack)) r += step;
    }
  });
}

}  // namespace

void add_prototype_rings(Race& race, const Check& check, const MatrixMove& move) {
  add_ring(race, check, move, false);
  add_ring(race, check, move, true);
}

}  // namespace bench

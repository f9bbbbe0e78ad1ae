#pragma once

#include "link.hpp"
#include "mpi_stream.hpp"

namespace ostraka::detail {

/// One term of a receive, read range by range from wherever its sender put it.
class Inlet {
 public:
  enum class Path { unknown, own, loan, ring, mpi };

  /// With `own`, the term is this rank's and no message comes.
  Inlet(Context& context, int peer, bool own, std::int64_t expected_chunks);

  int peer() const { return peer_; }
  Path path() const { return path_; }
  bool is_own() const { return link_ == nullptr; }
  /// Whether this rank is waiting for the peer to send.
  bool is_silent() const { return path_ == Path::unknown || (!is_own() && available_ == 0); }

  void take_ticket() {
    if (!is_own()) ticket_ = link_->receives.issued++;
  }
  void begin(std::int64_t bytes);
  /// Finds out the path, once it is this message's turn and its sender has chosen.
  bool connect(RoundState& state, Arrival& arrival);

  MpiStream& stream() { return stream_; }
  void post_receives();

  /// Points `arrival` at the next bytes and says how many there are, or zero while none have come.
  std::int64_t peek(Arrival& arrival);
  void consume(const RoundState& state, std::int64_t bytes);
  void abandon() noexcept;

 private:
  void end_turn() { ++link_->receives.serving; }

  Link* link_;
  int peer_;
  std::uint64_t ticket_ = 0;
  Path path_ = Path::unknown;
  std::int64_t remaining_ = 0;
  std::int64_t available_ = 0;  ///< In the current chunk, from `next_`.
  const std::byte* next_ = nullptr;
  MpiStream stream_;
};

}  // namespace ostraka::detail

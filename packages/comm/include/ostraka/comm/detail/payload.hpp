// What a transfer needs from its user. It knows bytes, and nothing of tiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace ostraka::detail {

struct RoundForm {
  /// Chunks hold whole units. This and `terms` are the same on all ranks.
  std::int64_t unit = 1;
  int terms = 1;
  /// How much to ask for at once when every term can be read in place.
  std::int64_t slice_bytes = 128 << 10;
  /// How much to put into one slot of a ring, if it has room. It also suits a transposed block.
  std::int64_t slot_bytes = 128 << 10;
  /// Whether each message is unpacked, and flushed, only after all those listed before it.
  /// A stream transfer cannot do that.
  bool in_turn = false;
};

/// Both ends must give a message the same size, which may be zero.
struct Message {
  std::int64_t bytes = 0;
  /// Sent along, for the receiver's payload. Below the context's `note_limit`.
  std::uint32_t note = 0;
  /// Set if the message lies, or may land, in one piece in memory that MPI can use.
  std::byte* contiguous = nullptr;
  /// Set if `lend` may succeed.
  bool lendable = false;
};

/// One term of a received range. With neither pointer it is this rank's own.
struct Arrival {
  int peer = 0;
  std::uint32_t note = 0;
  const std::byte* data = nullptr;  ///< The range's first byte.
  const std::byte* loan = nullptr;  ///< What the peer's `lend` wrote.
};

/// Messages are numbered within their round, in the order in which the transfer lists them.
class Payload {
 public:
  Payload() = default;
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;
  virtual ~Payload() = default;

  /// False while the round must wait for workspace. `earliest` says that no open transfer is older.
  virtual bool begin_round(int round, bool earliest, RoundForm& form) = 0;
  virtual Message outgoing(int send) = 0;
  virtual Message incoming(int receive) = 0;

  /// Writes a range of a message. With `streaming`, it should go past the cache.
  virtual void pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to,
                    bool streaming) = 0;
  /// Takes the next range of all terms of a message.
  virtual void unpack(int receive, std::int64_t offset, std::int64_t bytes,
                      std::span<const Arrival> terms) = 0;
  /// A whole message has come straight to its contiguous place.
  virtual void landed(int receive, const Arrival& message) = 0;
  /// Completes the packing and unpacking asked for so far, which may have been put off.
  virtual void flush() = 0;

  /// Writes how a peer finds the messages of this round in shared memory, if that fits.
  virtual bool lend(std::span<std::byte> loan) = 0;
  /// Whether this rank can read the memory that a loan names.
  virtual bool can_borrow(const Arrival& offer) = 0;

  /// The last round is over.
  virtual void finish() = 0;
  /// The transfer failed. Messages may still touch its memory, so that must stay.
  virtual void abandon() noexcept = 0;
  /// The operation, for errors.
  virtual std::string describe() const = 0;
};

}  // namespace ostraka::detail

// A library that moves device memory in the order of a stream, as NCCL does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "comm/agree.hpp"
#include "comm/streams.hpp"
#include "plan/collective.hpp"

namespace ostraka::detail {

/// What a vendor's reduction takes the bytes for.
enum class VendorScalar { bytes, int32, int64, float32, float64 };

struct StreamMessage {
  int peer = 0;  ///< A communicator rank.
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
};

struct CollectiveCall {
  CollectiveKind kind;
  const RankList& group;
  VendorScalar scalar;
  ReduceOp op;
};

struct CollectiveBuffers {
  const std::byte* input;
  std::byte* output;
  std::int64_t bytes;  ///< One member's share.
  /// If these are set, the members' words are summed alongside.
  const std::uint64_t* seal = nullptr;
  std::uint64_t* sum_of_seals = nullptr;
};

/// No call waits for the stream. Every failure is a `CommError`.
class StreamTransport {
 public:
  /// So many of the latest marks can be told apart.
  static constexpr std::size_t most_marks = 128;

  StreamTransport() = default;
  StreamTransport(const StreamTransport&) = delete;
  StreamTransport& operator=(const StreamTransport&) = delete;
  virtual ~StreamTransport() = default;

  /// Makes a communicator for collectives, unless the group has one or a member has too many.
  /// Collective over the group.
  virtual void add_group(const Group& group) = 0;
  virtual bool has_group(const RankList& group) const = 0;

  // Nothing else may be put on the stream after one of these two, until `check` is true.
  /// Messages that may depend on each other. Each peer must make a matching call.
  virtual void exchange(std::span<const StreamMessage> sends,
                        std::span<const StreamMessage> receives, Stream stream) = 0;
  /// True for the group's first, which waits for the other members to connect.
  virtual bool collective(const CollectiveCall& call, const CollectiveBuffers& buffers,
                          Stream stream) = 0;
  /// Whether all calls are on their streams. Throws an error that has come up since they returned.
  virtual bool check() = 0;

  /// Names the work that is on the stream now, which must follow the previous mark.
  virtual std::uint64_t mark(Stream stream) = 0;
  virtual void follow(std::uint64_t mark, Stream stream) = 0;
  /// Lets `later` wait for the work that is on `earlier` now, with no mark.
  virtual void order(Stream earlier, Stream later) = 0;
  virtual bool reached(std::uint64_t mark) = 0;
  virtual bool is_idle(Stream stream) = 0;

  /// Collective, once the stream has drained.
  virtual void close() noexcept = 0;
  /// Local; stops whatever is under way. It waits for the whole device, so it stops the `others`
  /// that have work there at the same time.
  virtual void abort(std::span<StreamTransport* const> others) noexcept = 0;
};

struct StreamLibrary {
  /// Collective over the group, which is all ranks of a context. Null on all if any has no use of
  /// the library, which is logged.
  std::shared_ptr<StreamTransport> (*connect)(const Group& everyone) = nullptr;
  std::string (*name)() = nullptr;
};

/// What contexts made from now on use for device memory: NCCL if built with it, else nothing.
StreamLibrary& stream_library();

}  // namespace ostraka::detail

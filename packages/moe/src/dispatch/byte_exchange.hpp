#pragma once

#include "form.hpp"

namespace ostraka::detail::experts {

/// A blocking all-to-all of contiguous host memory within the group.
class ByteExchange final : public Payload {
 public:
  explicit ByteExchange(const DispatchForm& form);

  /// Sends `to(rank)` and receives `from(rank)`, both spans, for every rank, this one included.
  /// `owner` holds this object and that memory, and is kept for good if the exchange fails.
  template <class To, class From>
  void run(const std::shared_ptr<void>& owner, Traffic* traffic, const To& to, const From& from) {
    for (int rank = 0; rank < form_.ranks; ++rank) {
      sends_[rank] = std::as_writable_bytes(to(rank));
      receives_[rank] = std::as_writable_bytes(from(rank));
    }
    exchange(owner, traffic);
  }

 private:
  void exchange(const std::shared_ptr<void>& owner, Traffic* traffic);

  bool begin_round(int /*round*/, bool /*earliest*/, RoundForm& /*form*/) override { return true; }
  Message outgoing(int send) override;
  Message incoming(int receive) override;
  void pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to,
            bool streaming) override;
  void unpack(int receive, std::int64_t offset, std::int64_t bytes,
              std::span<const Arrival> terms) override;
  std::string describe() const override { return "route on mesh " + to_string(form_.group); }

  const DispatchForm& form_;
  Transfer transfer_;
  std::vector<std::span<std::byte>> sends_;
  std::vector<std::span<std::byte>> receives_;
};

}  // namespace ostraka::detail::experts

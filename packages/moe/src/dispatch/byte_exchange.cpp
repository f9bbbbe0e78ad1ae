#include "byte_exchange.hpp"

#include <cstring>

#include "batch_state.hpp"

namespace ostraka::detail::experts {

ByteExchange::ByteExchange(const DispatchForm& form)
    : form_(form),
      transfer_(form.context(), {form.peers()},
                form.transfer_options(
                    false, form.most_tokens() * form.options.k * std::int64_t{sizeof(Choice)})),
      sends_(form.ranks),
      receives_(form.ranks) {}

void ByteExchange::exchange(const std::shared_ptr<void>& owner, Traffic* traffic) {
  transfer_.start({{owner, this}, CallScope::current(), nullptr, {traffic, nullptr}});
  transfer_.wait();
}

Message ByteExchange::outgoing(int send) {
  const std::span<std::byte> bytes = sends_[form_.destination(send)];
  return {.bytes = std::ssize(bytes), .contiguous = bytes.data()};
}

Message ByteExchange::incoming(int receive) {
  const std::span<std::byte> bytes = receives_[form_.source(receive)];
  return {.bytes = std::ssize(bytes), .contiguous = bytes.data()};
}

void ByteExchange::pack(int send, std::int64_t offset, std::int64_t bytes, std::byte* to,
                        bool /*streaming*/) {
  std::memcpy(to, sends_[form_.destination(send)].data() + offset, bytes);
}

void ByteExchange::unpack(int receive, std::int64_t offset, std::int64_t bytes,
                          std::span<const Arrival> terms) {
  const int rank = form_.source(receive);
  std::memcpy(receives_[rank].data() + offset,
              rank == form_.me ? sends_[rank].data() + offset : terms[0].data, bytes);
}

}  // namespace ostraka::detail::experts

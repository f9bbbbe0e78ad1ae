#include "gather_records.hpp"

#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/transfer.hpp>

namespace ostraka::detail {
namespace {

// A step of this many peers takes about as long as its latency.
constexpr std::int64_t radix = 8;
constexpr std::int64_t record_chunk_bytes = 1 << 20;

struct RecordHeader {
  int position;
  int bytes;
};

/// In each round a rank passes what it knows to the ranks at multiples of a span after it.
std::vector<RoundPeers> dissemination(const Group& group) {
  const std::int64_t size = group.ranks.size();
  const auto at = [&](std::int64_t hop) {
    return group.ranks[static_cast<int>((group.position() + size + hop) % size)];
  };
  std::vector<RoundPeers> rounds;
  for (std::int64_t span = 1; span < size; span *= radix) {
    RoundPeers& round = rounds.emplace_back();
    for (std::int64_t hop = span; hop < std::min(size, span * radix); hop += span) {
      round.sends.push_back(at(hop));
      round.receives.push_back({at(-hop)});
    }
  }
  return rounds;
}

class RecordSpreader final : public Payload {
 public:
  RecordSpreader(const Group& group, std::string_view operation, Records& records,
                 const std::function<void(Records&)>& prune)
      : transfer(group.context, dissemination(group),
                 {.chunk_bytes = record_chunk_bytes, .shared_memory = true}),
        operation_(operation),
        records_(records),
        prune_(prune) {}

  Transfer transfer;

 private:
  bool begin_round(int /*round*/, bool /*earliest*/, RoundForm& form) override {
    merge();
    outgoing_.clear();
    for (const auto& [position, record] : records_) {
      outgoing_ += as_record(RecordHeader{position, static_cast<int>(record.size())}) + record;
    }
    form = {.announces_sizes = true};
    return true;
  }
  static Message message(std::string& bytes) {
    return {.bytes = std::ssize(bytes), .contiguous = reinterpret_cast<std::byte*>(bytes.data())};
  }
  Message outgoing(int /*send*/) override { return message(outgoing_); }
  void announce(int receive, std::int64_t bytes) override { incoming_[receive].resize(bytes); }
  Message incoming(int receive) override { return message(incoming_[receive]); }
  void pack(int /*send*/, std::int64_t offset, std::int64_t bytes, std::byte* to,
            bool /*streaming*/) override {
    std::memcpy(to, outgoing_.data() + offset, bytes);
  }
  void unpack(int receive, std::int64_t offset, std::int64_t bytes,
              std::span<const Arrival> terms) override {
    std::memcpy(incoming_[receive].data() + offset, terms[0].data, bytes);
  }
  void finish() override { merge(); }
  std::string describe() const override { return operation_; }

  void merge() {
    for (std::string& message : incoming_) {
      for (std::string_view rest = message; !rest.empty();) {
        const auto header = from_record<RecordHeader>(rest);
        records_.try_emplace(header.position, rest.substr(sizeof header, header.bytes));
        rest.remove_prefix(sizeof header + header.bytes);
      }
      message.clear();
    }
    prune_(records_);
  }

  std::string operation_;
  Records& records_;
  const std::function<void(Records&)>& prune_;
  std::string outgoing_;
  std::array<std::string, radix> incoming_;
};

}  // namespace

void spread_records(const Group& group, std::string_view operation, Records& records,
                    const std::function<void(Records&)>& prune, Fingerprint fingerprint) {
  group.context.require_usable(operation);
  const auto spreader = std::make_shared<RecordSpreader>(group, operation, records, prune);
  spreader->transfer.start({spreader, fingerprint + group.ranks.hash()});
  spreader->transfer.wait();
}

Records gather_records(const Group& group, std::string_view operation, std::string mine,
                       std::size_t keep) {
  Records records;
  if (group.position() < 0) return records;
  if (!mine.empty()) records.emplace(group.position(), std::move(mine));
  const auto keep_lowest = [&](Records& known) {
    while (known.size() > keep) known.erase(std::prev(known.end()));
  };
  spread_records(group, operation, records, keep_lowest, CallScope::current() + operation);
  return records;
}

}  // namespace ostraka::detail

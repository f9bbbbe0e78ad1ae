#include <algorithm>
#include <cstring>
#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/sharding/error.hpp>

#include "mpi_support.hpp"
#include "watchdog.hpp"

namespace ostraka::detail {
namespace {

// Up to this many ranks all talk to each other, so a stall can name the one that is missing.
constexpr std::int64_t radix = 64;

struct RecordHeader {
  int position;
  int bytes;
};

std::string serialize(const Records& records) {
  std::string message;
  for (const auto& [position, record] : records) {
    const RecordHeader header{position, static_cast<int>(record.size())};
    message.append(reinterpret_cast<const char*>(&header), sizeof header).append(record);
  }
  return message;
}

void merge(Records& records, const std::string& message, std::size_t keep) {
  for (std::size_t offset = 0; offset < message.size();) {
    RecordHeader header{};
    std::memcpy(&header, message.data() + offset, sizeof header);
    records.emplace(header.position, message.substr(offset + sizeof header, header.bytes));
    offset += sizeof header + header.bytes;
  }
  while (records.size() > keep) records.erase(std::prev(records.end()));
}

/// Passes what this rank knows to the ranks at multiples of `span` after it.
void spread(const Group& group, std::string_view operation, std::int64_t span, std::size_t keep,
            Records& records) {
  Context& context = group.context;
  const std::int64_t size = group.ranks.size();
  const auto outgoing = std::make_shared<const std::string>(serialize(records));
  std::vector<int> receivers;
  std::vector<int> silent;
  std::vector<MPI_Request> sends;
  try {
    for (std::int64_t hop = span; hop < std::min(size, span * radix); hop += span) {
      receivers.push_back(group.ranks[static_cast<int>((group.position() + hop) % size)]);
      silent.push_back(group.ranks[static_cast<int>((group.position() + size - hop) % size)]);
      check_mpi(MPI_Isend(outgoing->data(), static_cast<int>(outgoing->size()), MPI_BYTE,
                          receivers.back(), records_tag, context.control_comm(),
                          &sends.emplace_back(MPI_REQUEST_NULL)),
                "MPI_Isend");
    }
    std::string incoming;
    const auto heard_from = [&](int peer) {
      const bool heard = try_receive(context.control_comm(), peer, records_tag, incoming);
      if (heard) merge(records, incoming, keep);
      return heard;
    };
    const auto done = [&] {
      std::erase_if(silent, heard_from);
      std::erase_if(sends, [](MPI_Request& send) { return has_completed(send); });
      return silent.empty() && sends.empty();
    };
    wait_until(
        context.settings(), done,
        [&] {
          return Stall{std::string(operation), silent.empty() ? receivers : silent};
        },
        &context);
  } catch (const CommError& error) {
    context.keep(outgoing);
    context.fail(error.what(), receivers);
    throw;
  }
}

}  // namespace

Records gather_records(const Group& group, std::string_view operation, std::string mine,
                       std::size_t keep) {
  Records records;
  if (group.position() < 0) return records;
  group.context.require_usable(operation);
  if (!mine.empty()) records.emplace(group.position(), std::move(mine));
  for (std::int64_t span = 1; span < group.ranks.size(); span *= radix) {
    spread(group, operation, span, keep, records);
  }
  return records;
}

}  // namespace ostraka::detail

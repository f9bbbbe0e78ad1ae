#pragma once

#include <cstdint>

namespace ostraka {

/// The payload that one rank has exchanged with other ranks, by any path.
struct Traffic {
  std::int64_t bytes_sent = 0;      ///< To other ranks.
  std::int64_t bytes_received = 0;  ///< From other ranks.
  std::int64_t messages = 0;        ///< Sent. One that is cut into chunks counts once.

  friend bool operator==(const Traffic&, const Traffic&) = default;
};

}  // namespace ostraka

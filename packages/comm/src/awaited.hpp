#pragma once

#include <string>
#include <vector>

#include "link.hpp"

namespace ostraka::detail {

/// A message that is not over, and that only its channel's peer can bring on.
struct Dependency {
  const Channel* channel;
  std::uint32_t index;

  friend bool operator==(const Dependency&, const Dependency&) = default;
};

using Dependencies = std::vector<Dependency>;

/// Something that ranks wait for, as stall reports and probes see it. It lists only what it cannot
/// do without, so that a cycle of dependencies proves a deadlock.
class Awaited {
 public:
  enum class Stage { over, needs_packet, under_way };

  /// The operation, for errors.
  virtual std::string describe() const = 0;
  virtual void add_dependencies(Dependencies& /*list*/) const {}
  /// For a probe that has come over this link: the dependencies that it should follow.
  virtual void add_dependencies_for(Link& /*prober*/, Dependencies& list) const {
    add_dependencies(list);
  }
  /// For one of its own messages: how far that is, and what else holds it up on this rank.
  virtual Stage add_dependencies_of(const Dependency& /*message*/, Dependencies& /*list*/) const {
    return Stage::under_way;
  }
  /// The peer has answered a probe: it has done its part in one of the messages.
  virtual void note_closed(const Dependency& /*message*/) const {}
  /// Whether a peer that has started the call must come back to Ostraka for it to go on.
  virtual bool needs_peers_hosts() const { return true; }

 protected:
  ~Awaited() = default;
};

/// A wait for something other than messages.
class NamedWait final : public Awaited {
 public:
  explicit NamedWait(std::string_view operation) : operation_(operation) {}
  std::string describe() const override { return std::string(operation_); }

 private:
  std::string_view operation_;
};

}  // namespace ostraka::detail

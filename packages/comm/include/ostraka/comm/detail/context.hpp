#pragma once

#include <mpi.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ostraka/comm/settings.hpp>
#include <ostraka/plan/detail/rank_list.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace ostraka::detail {

struct Link;
class SharedRegion;
class StreamTransport;

/// What all meshes over congruent communicators share. It outlives them, since ranks drop their
/// meshes at different times: only a collective set-up or `MPI_Finalize` frees it.
class Context {
 public:
  /// The context for `comm`, made if there is none. Collective over `comm`.
  static std::shared_ptr<Context> acquire(MPI_Comm comm, const Settings& wanted);

  Context(MPI_Comm comm, const Settings& settings);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// Tells this context from every other that the process has had.
  std::uint64_t serial() const { return serial_; }
  const Settings& settings() const { return settings_; }
  void set_checking(bool check) { settings_.check = check; }
  const NodeMap& nodes() const { return nodes_; }
  /// Whether this rank reaches others of its node through shared memory.
  bool shares_memory() const { return rings_ != nullptr; }

  /// Null if device memory goes over MPI.
  const std::shared_ptr<StreamTransport>& stream_transport() const { return stream_transport_; }

  /// Carries payload alone, in one queue for each pair of ranks, so tags are free to hold notes.
  MPI_Comm payload_comm() const { return payload_comm_; }
  MPI_Comm control_comm() const { return control_comm_; }
  /// Notes are below this, which is at least 2^15.
  std::uint32_t note_limit() const { return note_limit_; }

  Link& link(int peer);

  /// Throws `CommError` after a failure, or after `MPI_Finalize`.
  void require_usable(std::string_view operation) const {
    if (!usable()) refuse(operation);
  }
  bool usable() const { return failure_.empty(); }
  /// Refuses further use, since messages may be left over, and tells `peers`, who may be waiting.
  void fail(const std::string& reason, const std::vector<int>& peers);
  /// What a peer has told this rank of a failure, if anything. Also keeps MPI progressing.
  std::optional<std::string> failure_notice();
  /// Keeps memory that abandoned messages may still touch.
  void keep(std::shared_ptr<const void> memory) { kept_.push_back(std::move(memory)); }

  /// Frees the communicators. Collective.
  void close();

 private:
  [[noreturn]] void refuse(std::string_view operation) const;
  void map_nodes();
  void create_rings();

  MPI_Comm payload_comm_ = MPI_COMM_NULL;
  MPI_Comm control_comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::uint64_t serial_;
  std::uint32_t note_limit_ = 0;
  Settings settings_;
  NodeMap nodes_;
  std::shared_ptr<SharedRegion> rings_;
  std::shared_ptr<StreamTransport> stream_transport_;
  std::map<int, std::unique_ptr<Link>> links_;
  std::string failure_;
  std::set<int> told_;  ///< Of the failure.
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace ostraka::detail

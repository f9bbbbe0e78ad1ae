#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "stream_run.hpp"

namespace ostraka::detail {

/// The process's stream transfers, of all contexts. Each follows the one before on the device, so
/// they end in order, and the failure of one is that of all.
class StreamQueue {
 public:
  /// What a wait cannot do without, of the run that it watches.
  enum class Needs { nothing_known, connections, the_run };

  static StreamQueue& instance();

  /// Those that the device has not finished. The last may still be being started.
  const std::list<StreamRun>& open_runs() const { return open_; }
  /// Sets memory aside for a few runs of this size.
  void reserve(std::size_t channels, std::size_t messages);
  /// Throws what is known to be wrong, makes room for a run, and orders the stream after the last.
  void prepare(Context& context, Stream stream);
  StreamRun& add(Context& context, const Seals& seals);
  Seals::Serials serials() const { return {serial_, abandoned_}; }

  /// Retires the runs that the device has finished, and says whether there were any.
  bool advance() noexcept { return (!open_.empty() || !unheard_.empty()) && retire(); }
  /// Fails the run's context, for this cause.
  void fail(const StreamRun& run, const std::string& cause) noexcept;
  /// For a context that has failed: stops its transport, and with it all open runs.
  void abort(Context& failed) noexcept;
  /// For a context that closes.
  void forget(const Context& context) noexcept;
  /// Throws the cause for which runs were given up, once, since their targets hold no values.
  void throw_failure();

  // In stream_waits.cpp. Unless they are `noexcept`, they end with `throw_failure`.
  /// Waits until the run is over or `done`, which may throw.
  void watch(StreamRun& run, Needs needs, const std::function<bool()>& done);
  /// One poll of a wait that the program makes itself.
  void test();
  /// Waits for the runs up to this one, but not for one that is still being started.
  void wait_through(std::uint64_t serial);
  void wait_for(Stream stream);
  void make_room(Stream stream);
  void wait_quietly() noexcept;
  /// Waits for all runs, or gives them up if an exception is unwinding. A failure is only logged.
  void finish() noexcept;
  /// A new mesh is how a program recovers, so it ends the reports of earlier failures.
  void finish_before_mesh() noexcept;
  /// Those of the wait in `watch`, if there is one.
  void add_dependencies_of_host(Dependencies& list) const;

 private:
  class Wait;

  bool retire() noexcept;
  bool has_finished(const StreamRun& run);
  template <class Predicate>
  void close_if(const Predicate& is_done) noexcept;

  std::list<StreamRun> open_;
  std::list<StreamRun> unheard_;  ///< Finished, but a peer's fingerprint is still under way.
  std::list<StreamRun> spare_;
  std::uint64_t serial_ = 0;
  std::uint64_t abandoned_ = 0;
  std::uint64_t launches_ = 0;
  volatile std::uint64_t* first_broken_ = nullptr;
  std::string failure_;
  bool is_aborting_ = false;
  const Wait* wait_ = nullptr;
  std::atomic<std::thread::id> starter_;  ///< Of the latest run.
};

}  // namespace ostraka::detail

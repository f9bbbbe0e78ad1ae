/// @file
/// Running a step is collective; the other calls are local. An unknown name is an `Error`, and a
/// View that does not fit a `ShardingError`.
#pragma once

#include <cstdint>
#include <memory>
#include <ostraka/kernels/detail/execution.hpp>
#include <ostraka/view/any_sharded_view.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ostraka {
namespace detail::compiled {
class Executable;
}  // namespace detail::compiled

/// Something that each step of a program sends.
struct Communication {
  std::string cause;       ///< What it is for, for people.
  std::int64_t bytes = 0;  ///< Received from other ranks, summed over the mesh.
};

/// A compiled graph: persistent plans and reused buffers. It holds Views, so it must not outlive
/// Kokkos. Copies share one program.
class Program {
 public:
  /// No program yet: every call but assignment throws.
  Program() = default;
  explicit Program(std::shared_ptr<detail::compiled::Executable> executable)
      : executable_(std::move(executable)) {}

  /// The View of an input, a parameter or an output. Unless one was given or bound, it is the
  /// program's own: zeros at first, in the memory space's default order.
  AnyShardedView operator[](std::string_view name) const;

  /// Has later steps read or write this View, which must have the mesh, sharding, element type and
  /// memory space of the one before. Local. It allocates nothing; but if the strides differ, the
  /// next step lays its buffers out anew, once.
  void bind(std::string_view name, const AnyShardedView& view) const;

  /// Runs one step, and allocates nothing. Collective over the mesh. Throws `ShardingError` if a
  /// View that it writes is bound to another name too. One that merely overlaps another is written
  /// last, from a copy.
  template <detail::ExecutionSpace Exec>
  void operator()(const Exec& exec) const {
    run(exec);
  }
  void operator()() const { run({}); }

  /// In the order in which they start.
  std::vector<Communication> communications() const;
  /// For people: the busiest rank's time, bytes and memory, and the lopsided steps; then the steps
  /// with their shardings, the communications and this rank's buffers.
  std::string explain() const;

 private:
  detail::compiled::Executable& executable() const;
  void run(const detail::Execution& exec) const;

  std::shared_ptr<detail::compiled::Executable> executable_;
};

}  // namespace ostraka

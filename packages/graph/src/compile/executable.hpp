#pragma once

#include <ostraka/view/redistribution.hpp>

#include "storage.hpp"
#include "view/copier.hpp"

namespace ostraka::detail::compiled {

/// A plan with its kernels, moves and memory.
class Executable {
 public:
  /// Local. Ports that the choices give no View get one of their own.
  Executable(Plan plan, const Choices& choices);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  Port& port(std::string_view name);
  void bind(std::string_view name, const AnyShardedView& view);
  void run(const Execution& exec);
  /// What ranks compare under OSTRAKA_CHECK.
  const std::string& name() const { return name_; }

  // In explain.cpp.
  std::vector<Communication> communications() const;
  std::string explain() const;

 private:
  /// What a step needs at run time.
  struct Task {
    Call call(const Step& step) const {
      return {inputs, &output, step.operation.get(), {true, step.settled_axes}};
    }

    std::vector<const AnyShardedView*> inputs;
    Into output;
    std::unique_ptr<Kernel> kernel{};
    Redistribution move{};
    Request request{};
    std::size_t start = 0;  ///< Of a wait.
  };

  /// Calls `visit(cause, cost)` for each move, with a cost in bytes.
  template <class Visit>
  void for_each_move(const Visit& visit) const;
  std::string summary() const;

  Task make_task(const Step& step) const;
  void require_distinct_ports() const;
  void separate_overlapping_ports();
  void prepare();
  void run_step(const Execution& exec);
  template <class Exec>
  void run_steps(const Exec& exec);

  Plan plan_;
  Storage storage_;
  Copier copier_;
  std::vector<Task> tasks_;
  std::vector<Request*> open_;
  std::string name_;
  Fingerprint fingerprint_;
  bool is_prepared_ = false;
};

/// A line for each step, the same on all ranks.
std::string list_steps(const Plan& plan);

}  // namespace ostraka::detail::compiled

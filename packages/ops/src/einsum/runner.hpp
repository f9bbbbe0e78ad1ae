#pragma once

#include "kernels/memory/scratch_buffer.hpp"
#include "program.hpp"

namespace ostraka::detail {

/// Runs programs, one call at a time. Between calls it holds no Views.
class Runner {
 public:
  /// Gets all that the program needs, so that runs allocate nothing. Unless `keep` is set, the
  /// temporaries are freed after the next run.
  void prepare(const Program& program, const Tensor& like, bool keep);
  void run(const Program& program, const Execution& exec, const Call& call, const Into& into);

 private:
  /// A share of a tensor in the form that a move takes.
  struct StandIn {
    std::shared_ptr<Tensor> tensor = std::make_shared<Tensor>();
    AnyShardedView view{tensor};
  };
  using StandIns = std::array<std::array<StandIn, 2>, lane_count>;

  class Interpreter;

  void abandon(Context& context, const std::shared_ptr<Buffer>& apart);

  ScratchBuffer temporaries_{memory_of(Space::host), "ostraka::einsum"};
  std::shared_ptr<SharedWorkspace> workspace_;
  std::unique_ptr<StandIns> stand_ins_;
  bool keep_ = false;
};

}  // namespace ostraka::detail

#pragma once

#include <mpi.h>

#include <functional>
#include <string>
#include <vector>

namespace bench {

struct Timing {
  std::string name;
  double seconds = 0;
};

/// How to tell that a contender does the work: `prepare`, one call, then `correct`.
struct Check {
  std::function<void()> prepare;
  std::function<bool()> correct;
};

/// Holds the loop, so that a call of a microsecond pays for no indirection.
template <class Call>
struct Repeated {
  void operator()(int calls) {
    for (int i = 0; i < calls; ++i) {
      call();
      asm volatile("" ::: "memory");
    }
  }

  Call call;
};

/// Times several ways of doing one job. A machine's speed drifts within seconds, so the contenders
/// take turns.
class Race {
 public:
  /// One repetition is `calls` calls on every rank of `comm`.
  explicit Race(int calls = 1, MPI_Comm comm = MPI_COMM_WORLD) : calls_(calls), comm_(comm) {}

  template <class Call>
  void add(const std::string& name, const Check& check, Call call) {
    contenders_.push_back({name, check, Repeated<Call>{call}});
  }

  /// Finds each contender's median, over the repetitions, of the slowest rank's seconds a call.
  /// Then checks them all, and throws on every rank if a result is wrong.
  void run(int repetitions = 15);

  /// The fastest contender whose name starts with `prefix`. Its name is empty if there is none.
  Timing best(const std::string& prefix) const;
  const std::vector<Timing>& timings() const { return timings_; }

 private:
  struct Contender {
    std::string name;
    Check check;
    std::function<void(int)> call;
  };

  double time_once(const Contender& contender, const std::vector<double>& earlier) const;
  void verify(const Contender& contender) const;

  int calls_;
  MPI_Comm comm_;
  std::vector<Contender> contenders_;
  std::vector<Timing> timings_;
};

int world_rank();

}  // namespace bench

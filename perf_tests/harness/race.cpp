#include "harness/race.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <stdexcept>

namespace bench {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

double Race::time_once(const Contender& contender, const std::vector<double>& earlier) const {
  // The caches should hold what this contender leaves there, which a long call does not notice.
  constexpr double long_call = 0.25;
  if (earlier.empty() || earlier.back() < long_call) contender.call(1 + calls_ / 10);
  MPI_Barrier(comm_);
  const double start = MPI_Wtime();
  contender.call(calls_);
  double seconds = (MPI_Wtime() - start) / calls_;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm_);
  return seconds;
}

void Race::verify(const Contender& contender) const {
  contender.check.prepare();
  contender.call(1);
  int correct = contender.check.correct() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &correct, 1, MPI_INT, MPI_MIN, comm_);
  if (correct == 0) throw std::runtime_error(contender.name + " gave a wrong result");
}

void Race::run(int repetitions) {
  std::vector<std::vector<double>> samples(contenders_.size());
  std::vector<std::size_t> turns(contenders_.size());
  std::iota(turns.begin(), turns.end(), 0);
  std::mt19937 same_on_all_ranks(1);
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    std::shuffle(turns.begin(), turns.end(), same_on_all_ranks);
    for (const std::size_t turn : turns)
      samples[turn].push_back(time_once(contenders_[turn], samples[turn]));
  }

  timings_.clear();
  for (std::size_t i = 0; i < contenders_.size(); ++i) {
    verify(contenders_[i]);
    std::sort(samples[i].begin(), samples[i].end());
    timings_.push_back({contenders_[i].name, samples[i][repetitions / 2]});
  }
}

Timing Race::best(const std::string& prefix) const {
  Timing best;
  for (const Timing& timing : timings_) {
    const bool better = best.name.empty() || timing.seconds < best.seconds;
    if (timing.name.starts_with(prefix) && better) best = timing;
  }
  return best;
}

}  // namespace bench

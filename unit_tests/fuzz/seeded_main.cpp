// ostraka_fuzz [TARGET [RUNS [SEED]]]
// Runs random edits of each target's seeds, the same ones each time, with any compiler. An input
// that fails is left in the file fuzz-failure.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "fuzz.hpp"

namespace ostraka::fuzz {
namespace {

std::string current_input;

void keep_input(int signal) {
  const int file = open("fuzz-failure", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  for (const int to : {file, STDERR_FILENO}) {
    if (write(to, current_input.data(), current_input.size()) < 0) break;
  }
  _exit(128 + signal);
}

bool try_input(const Target& target, std::string input) {
  constexpr unsigned hang_seconds = 60;
  current_input = std::move(input);
  alarm(hang_seconds);
  return accepts(target, current_input);
}

void run_target(const Target& target, long runs, std::uint64_t seed) {
  std::printf("%s: ", target.name.c_str());
  std::fflush(stdout);
  for (const std::string& input : target.seeds) {
    expect("the parser accepts each seed", [&] {
      target.run(current_input = input);
      return true;
    });
  }
  // Accepted inputs are edited again, so that the run gets further than a few edits from a seed.
  std::vector<std::string> parents(256, target.seeds.front());
  std::mt19937_64 random(seed);
  long accepted = 0;
  for (long run = 0; run < runs; ++run) {
    const auto& pool = run % 2 == 0 ? target.seeds : parents;
    if (!try_input(target, mutated(pool[random() % pool.size()], target, random))) continue;
    ++accepted;
    parents[random() % parents.size()] = current_input;
  }
  std::printf("%ld of %ld inputs accepted\n", accepted, runs);
  expect("some inputs are accepted, and some refused",
         [&] { return 0 < accepted && accepted < runs; });
}

}  // namespace
}  // namespace ostraka::fuzz

int main(int argc, char** argv) {
  using namespace ostraka::fuzz;
  for (const int signal : {SIGABRT, SIGALRM}) std::signal(signal, keep_input);
#ifndef __SANITIZE_ADDRESS__  // which reports these better, and then aborts
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE}) std::signal(signal, keep_input);
#endif
  const long runs = argc > 2 ? std::atol(argv[2]) : 5000;
  const std::uint64_t seed = argc > 3 ? std::strtoull(argv[3], nullptr, 10) : 1;
  for (const Target& target : argc > 1 ? std::vector{find_target(argv[1])} : targets()) {
    run_target(target, runs, seed);
  }
  alarm(0);
}

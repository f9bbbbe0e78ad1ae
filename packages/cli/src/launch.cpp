#include "launch.hpp"

#include <mpi.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <ostraka/view/scope_guard.hpp>
#include <thread>

#include "options.hpp"
#include "output.hpp"

namespace ostraka::cli {
namespace {

constexpr int failure = 1;
constexpr int bad_input = 2;

struct Outcome {
  int status = 0;
  std::string text;
};

Outcome attempt(const Job& job) {
  // A file that grows past its limit should be a failed write, which is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return {0, job()};
  } catch (const UsageError& error) {
    return {bad_input, error.what()};
  } catch (const ParseError& error) {
    return {bad_input, error.what()};
  } catch (const ShardingError& error) {
    return {bad_input, error.what()};
  } catch (const IoError& error) {
    return {bad_input, error.what()};
  } catch (const std::bad_alloc&) {
    return {failure, "out of memory"};
  } catch (const std::exception& error) {
    return {failure, error.what()};
  }
}

int print(const Outcome& outcome) {
  if (outcome.status != 0) {
    std::cerr << "ostraka: " + printable(outcome.text) + '\n';
    return outcome.status;
  }
  std::cout << outcome.text << std::flush;
  return std::cout ? 0 : print({failure, "cannot write to standard output"});
}

bool is_first_process() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = std::getenv(name)) return std::atoi(rank) == 0;
  }
  return true;
}

bool completes_within(MPI_Request& request, double seconds) {
  const double start = MPI_Wtime();
  for (int done = 0; MPI_Wtime() - start < seconds;) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return true;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return false;
}

}  // namespace

int run_alone(const Job& job) {
  // The others succeed, since a launcher may kill the first before it prints if any of them fails.
  return is_first_process() ? print(attempt(job)) : 0;
}

int run_on_all_ranks(const Job& job) {
  const ScopeGuard guard;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  int rank = 0;
  MPI_Comm_rank(comm, &rank);

  const Outcome outcome = attempt(job);
  const bool failed = outcome.status != 0;
  // The lowest rank that failed speaks for all; if none did, rank 0.
  const int mine[2] = {failed ? 0 : 1, rank};
  int speaker[2] = {};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(mine, speaker, 1, MPI_2INT, MPI_MINLOC, comm, &request);
  // Higher ranks are more patient, so that the abort usually comes before a second message.
  const double patience =
      failed ? 10 + 0.2 * std::min(rank, 50) : std::numeric_limits<double>::max();
  if (!completes_within(request, patience)) MPI_Abort(MPI_COMM_WORLD, print(outcome));

  int status = rank == speaker[1] ? print(outcome) : 0;
  MPI_Bcast(&status, 1, MPI_INT, speaker[1], comm);
  MPI_Comm_free(&comm);
  return status;
}

}  // namespace ostraka::cli

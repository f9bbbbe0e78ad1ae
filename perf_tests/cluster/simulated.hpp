// What the simulated programs share.
#pragma once

#include <mpi.h>

#include <functional>
#include <string>
#include <vector>

namespace simulated {

/// Each program has one. It runs between the start and the end of MPI.
void run(const std::vector<std::string>& arguments);

int world_rank();
int world_size();

/// Ends the whole simulation with a message, unless the condition holds.
void require(bool holds, const std::string& what);

/// The simulated time of the slowest rank, when all start at one instant after a first run.
double seconds_of(const std::function<void()>& work);

}  // namespace simulated

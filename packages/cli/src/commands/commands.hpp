// Each command returns what goes to standard output, so that a failure prints none of it.
#pragma once

#include <string>

#include "options.hpp"

namespace ostraka::cli {

std::string version_line();

std::string info(const Options& options);
std::string show(const Options& options);
std::string plan(const Options& options);
std::string explain_einsum(const Options& options);

// Collective over `MPI_COMM_WORLD`.
std::string calibrate(const Options& options);
std::string redistribute(const Options& options);
std::string einsum(const Options& options);
std::string reshard(const Options& options);

}  // namespace ostraka::cli

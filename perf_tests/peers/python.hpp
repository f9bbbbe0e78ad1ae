#pragma once

#include <string>
#include <vector>

#include "harness/race.hpp"

namespace bench {

/// Runs a script of this folder that prints names and seconds, on one thread. With `keep_heap` the
/// C library keeps freed memory, so that temporaries cause no page faults, and names end in
/// "+heap". Empty if it fails, or unless a peer Python is named.
std::vector<Timing> time_python(const std::string& script, const std::string& arguments,
                                bool keep_heap);

}  // namespace bench

#pragma once

#include <map>
#include <ostraka/comm/settings.hpp>
#include <string>

namespace ostraka::test {

/// Under each of the settings, compares random moves with the serial reference. Several are open
/// at once, and each rank waits for them in its own order. `synchronize` waits for the device.
/// OSTRAKA_TEST_SEED and OSTRAKA_TEST_ROUNDS give other moves, and more.
void check_random_moves(const std::map<std::string, Settings>& paths, void (*synchronize)());

/// Runs the redistribution vectors, directly and staged, on 16 ranks.
void check_redistribution_vectors();

}  // namespace ostraka::test

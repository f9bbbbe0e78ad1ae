// Random moves against the serial reference, over every path that bytes can take.
#include <support/test.hpp>

#include "paths.hpp"
#include "random_moves.hpp"

using namespace ostraka;
using namespace ostraka::test;

TEST_CASE("random moves equal the serial reference on every path", "[property]") {
  check_random_moves(paths(), detail::fence_everything);
}

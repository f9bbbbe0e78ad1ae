#include "peers/peers.hpp"
#include "peers/vector_loops.hpp"

namespace bench {

void add_copy_floor(Race& race, double* output, Index elements) {
  const Buffer from(elements);
  const Check check{[=] { std::fill_n(output, elements, -1.0); },
                    [=] { return std::equal(output, output + elements, from.data()); }};
  race.add("floor-memcpy", check, [=] { std::memcpy(output, from.data(), elements * 8); });
  // The C library changes its method for huge copies, not always for the better.
  race.add("floor-16k", check, [=] {
    constexpr Index part = 2048;
    for (Index i = 0; i < elements; i += part) {
      std::memcpy(output + i, from.data() + i, std::min(part, elements - i) * 8);
    }
  });
  const Box all{0, 1, 0, elements};
  race.add("streamed-copy", check, [=] { stream_copy({output, all}, {from.data(), all}, all); });
}

}  // namespace bench

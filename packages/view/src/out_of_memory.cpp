#include "view/out_of_memory.hpp"

#include "sharding/balance.hpp"
#include "sharding/units.hpp"

namespace ostraka::detail {

void explain_out_of_memory(const OutOfMemory& error, const Sharding& sharding, ElementType type,
                           const std::string& how) {
  const std::string problem =
      error.problem() + (", " + to_string(type) + " " + to_string(sharding));
  const Sharding even = spread_over(sharding, only(sharding.mesh_shape().axes()) - 1);
  if (double(most_elements(even)) > 0.75 * double(most_elements(sharding))) {
    throw OutOfMemory(problem,
                      "no other placements take much less, so use more ranks or a smaller tensor");
  }
  throw OutOfMemory(problem, how + " \"" + to_string(even.placements()) +
                                 "\", of which a rank holds " +
                                 with_unit(double(most_elements(even)) * type.bytes, "B"));
}

}  // namespace ostraka::detail

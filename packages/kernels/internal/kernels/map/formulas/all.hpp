// Include the definitions through this header alone, so that they have the same numbers everywhere.
#pragma once

#include "kernels/map/formulas/activations.hpp"
#include "kernels/map/formulas/classes.hpp"
#include "kernels/map/formulas/functions.hpp"
#include "kernels/map/formulas/operators.hpp"
#include "kernels/map/formulas/statistics.hpp"

namespace ostraka::detail::formulas {

constexpr int definition_count = __COUNTER__ - first_count;

/// Calls `visit(TypeTag<F>{})` for each definition, in the order of their numbers.
template <class Visit>
void for_each_definition(const Visit& visit) {
  [&]<int... Number>(std::integer_sequence<int, Number...>) {
    (visit(TypeTag<typename Numbered<Number>::type>{}), ...);
  }
  (std::make_integer_sequence<int, definition_count>());
}

}  // namespace ostraka::detail::formulas

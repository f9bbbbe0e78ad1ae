// The kernels that give the choices for this rank's experts their rows.
#pragma once

#include "batch_state.hpp"

namespace ostraka::detail::experts {

/// Where the entries of one source begin.
struct SourceStart {
  Index choice;
  Index visit;
};

/// One more item ends the table of visits. This rank's own are not listed here, since they include
/// tokens with no choice.
struct ReadArrivals {
  KOKKOS_FUNCTION void operator()(std::int64_t c) const {
    if (c == starts[sources].choice)
      return void(tables.visit_begin[starts[sources].visit] = Index(c));
    int source = 0;
    for (int left = sources; left > 1; left -= left / 2) {
      if (starts[source + left / 2].choice <= c) source += left / 2;
    }
    const Choice choice = arrived[c];
    keys[c] = choice.expert;
    tables.choice_weight[c] = choice.weight;
    const bool starts_visit = c == starts[source].choice || choice.visit != arrived[c - 1].visit;
    if (source != own_source && starts_visit)
      tables.visit_begin[starts[source].visit + choice.visit] = Index(c);
  }

  const Choice* arrived;
  const SourceStart* starts;  ///< And then the totals.
  int sources, own_source;
  Index* keys;
  Tables tables;
};

/// Rows are the choices in the order of their experts.
struct NumberRows {
  KOKKOS_FUNCTION void operator()(std::int64_t row) const { choice_row[order[row]] = Index(row); }

  const Index* order;
  Index* choice_row;
};

struct FindOffsets {
  KOKKOS_FUNCTION void operator()(std::int64_t expert) const {
    std::int64_t first = 0;
    for (std::int64_t end = rows; first < end;) {
      const std::int64_t middle = (first + end) / 2;
      keys[order[middle]] < expert ? first = middle + 1 : end = middle;
    }
    offsets[expert] = for_host[expert] = first;
  }

  const Index* keys;
  const Index* order;
  std::int64_t rows;
  std::int64_t* offsets;
  std::int64_t* for_host;
};

}  // namespace ostraka::detail::experts

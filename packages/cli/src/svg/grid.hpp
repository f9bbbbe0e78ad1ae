#pragma once

#include <string>
#include <vector>

#include "svg/bands.hpp"
#include "svg/canvas.hpp"
#include "svg/owners.hpp"

namespace ostraka::cli {

/// One side of a grid. Without a title it stands for a dim that the tensor lacks.
struct GridSide {
  std::vector<Band> bands{{0, 1, 0}};
  std::string title;
};

/// A matrix of cells, one for each pair of bands, whose longer side is about `size` long.
/// `rank_part` is what the dims that are not drawn add to the owners' ranks.
Canvas draw_grid(const GridSide& rows, const GridSide& columns, int rank_part, const Owners& owners,
                 double size);

}  // namespace ostraka::cli

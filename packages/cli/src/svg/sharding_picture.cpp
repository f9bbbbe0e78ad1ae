#include <algorithm>
#include <numeric>

#include "svg/grid.hpp"
#include "svg/pictures.hpp"

namespace ostraka::cli {
namespace {

constexpr std::size_t most_bands = 16;
constexpr std::size_t most_slices = 8;
constexpr std::size_t slices_per_row = 4;

/// One band of each dim that is not drawn.
struct Slice {
  std::string indices;
  int rank_part = 0;
};

/// The two dims with the most bands, or the last ones if that leaves a choice.
std::vector<int> drawn_dims(const std::vector<std::vector<Band>>& bands) {
  std::vector<int> dims(bands.size());
  std::iota(dims.rbegin(), dims.rend(), 0);
  std::stable_sort(dims.begin(), dims.end(),
                   [&](int a, int b) { return bands[a].size() > bands[b].size(); });
  dims.resize(std::min<std::size_t>(dims.size(), 2));
  std::sort(dims.begin(), dims.end());
  return dims;
}

/// The first few slices. `complete` is cleared if any are left out.
std::vector<Slice> slices_of(const std::vector<std::vector<Band>>& bands,
                             const std::vector<int>& drawn, bool& complete) {
  std::vector<Slice> slices(1);
  for (int dim = 0; dim < std::ssize(bands); ++dim) {
    const bool is_drawn = std::count(drawn.begin(), drawn.end(), dim) != 0;
    const std::vector<Band> whole{{0, 0, 0}};
    std::vector<Slice> finer;
    for (const Slice& slice : slices) {
      for (const Band& band : is_drawn ? whole : bands[dim]) {
        const std::string range =
            is_drawn ? ":" : std::to_string(band.start) + ":" + std::to_string(band.stop);
        if (band.rank_part && finer.size() < most_slices) {
          finer.push_back(
              {slice.indices + (dim == 0 ? "" : ", ") + range, slice.rank_part + *band.rank_part});
        } else {
          complete = false;
        }
      }
    }
    slices = finer;
  }
  return slices;
}

Canvas draw_slices(const Sharding& sharding, const Owners& owners, std::optional<int> focus) {
  std::vector<std::vector<Band>> bands;
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    bands.push_back(bands_of(sharding, dim, most_bands, focus));
  }
  const std::vector<int> drawn = drawn_dims(bands);
  const auto side = [&](int dim) { return GridSide{bands[dim], "dim " + std::to_string(dim)}; };
  const GridSide rows = drawn.size() == 2 ? side(drawn.front()) : GridSide{};
  const GridSide columns = drawn.empty() ? GridSide{} : side(drawn.back());
  if (sharding.dims() <= 2) return draw_grid(rows, columns, 0, owners, 280);

  bool complete = true;
  const std::vector<Slice> slices = slices_of(bands, drawn, complete);
  Canvas canvas;
  double x = 0, y = 0;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    Canvas panel;
    panel.caption(std::string("[").append(slices[i].indices).append("]"));
    panel.place(
        draw_grid(rows, columns, slices[i].rank_part, owners, slices.size() > 1 ? 160 : 280), 0,
        panel.height() + 2);
    if (i > 0 && i % slices_per_row == 0) x = 0, y = canvas.height() + 12;
    canvas.place(panel, x, y);
    x += panel.width() + 18;
  }
  if (!complete) canvas.caption("More slices follow.", {11, Anchor::start, faint_ink});
  return canvas;
}

}  // namespace

Canvas draw_sharding(const Sharding& sharding, std::optional<int> focus) {
  const MeshShape& mesh = sharding.mesh_shape();
  Canvas canvas;
  canvas.caption(to_string(sharding.placements()), {15, Anchor::start, ink, true});
  canvas.caption(to_string(sharding.global_shape()) + " on mesh " + to_string(mesh));
  if (sharding.elements() == 0) {
    canvas.caption("The tensor has no elements.", {11, Anchor::start, faint_ink});
    return canvas;
  }

  const Owners owners(sharding, focus);
  if (focus && *focus >= mesh.size()) focus.reset();
  canvas.place(draw_slices(sharding, owners, focus), 0, canvas.height() + 10);
  Canvas legend;
  for (const std::string& line : owners.legend())
    legend.caption(line, {11, Anchor::start, faint_ink});
  canvas.place(legend, 0, canvas.height() + 6);
  return canvas;
}

}  // namespace ostraka::cli

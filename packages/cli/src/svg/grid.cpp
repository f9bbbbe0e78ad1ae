#include "svg/grid.hpp"

#include <algorithm>
#include <cstdio>

namespace ostraka::cli {
namespace {

constexpr double label_size = 12;
constexpr double tick_size = 10;
constexpr double least_cell = 24;

using Edges = std::vector<double>;

double extent(const GridSide& side) { return static_cast<double>(side.bands.back().stop); }

std::string tick(std::int64_t index) {
  if (index < 10'000'000'000) return std::to_string(index);
  char text[32];
  std::snprintf(text, sizeof(text), "%.3g", static_cast<double>(index));
  return text;
}

double widest_tick(const GridSide& side) {
  double widest = 0;
  for (const Band& band : side.bands) {
    widest = std::max(widest, text_width(tick(band.stop), tick_size));
  }
  return side.title.empty() ? 0 : widest;
}

/// Bands are drawn to scale, but never too small for their labels; those left out are a narrow gap.
Edges edges_of(const GridSide& side, double origin, double length, double least) {
  double shown = 0;
  for (const Band& band : side.bands) {
    if (band.rank_part) shown += static_cast<double>(band.stop - band.start);
  }
  Edges edges{origin};
  for (const Band& band : side.bands) {
    const double share = band.rank_part ? static_cast<double>(band.stop - band.start) / shown : 0;
    edges.push_back(edges.back() + std::max(least, length * share));
  }
  return edges;
}

int highest_part(const GridSide& side) {
  int highest = 0;
  for (const Band& band : side.bands) highest = std::max(highest, band.rank_part.value_or(0));
  return highest;
}

/// Marks single elements along a cell's edges, where they are few enough to count.
void draw_element_marks(Canvas& canvas, const Rect& cell, const Band& row, const Band& column) {
  constexpr double least_spacing = 9, mark = 4, opacity = 0.5;
  const auto rows = static_cast<double>(row.stop - row.start);
  const auto columns = static_cast<double>(column.stop - column.start);
  for (int i = 1; i < rows && cell.height / rows >= least_spacing; ++i) {
    const double y = cell.y + cell.height * i / rows;
    canvas.line(cell.x, y, cell.x + mark, y, ink, opacity);
  }
  for (int i = 1; i < columns && cell.width / columns >= least_spacing; ++i) {
    const double x = cell.x + cell.width * i / columns;
    canvas.line(x, cell.y, x, cell.y + mark, ink, opacity);
  }
}

void draw_cell(Canvas& canvas, const Rect& cell, const Band& row, const Band& column, int rank_part,
               const Owners& owners) {
  const double x = cell.x + cell.width / 2, y = cell.y + cell.height / 2;
  if (!row.rank_part || !column.rank_part) {
    canvas.text(x, y - 3, "…", {label_size, Anchor::middle, faint_ink});
    return;
  }
  const int lowest = rank_part + *row.rank_part + *column.rank_part;
  canvas.rect(cell, owners.fill(lowest), ink);
  if (owners.hold_terms()) canvas.rect(cell, hatching, ink);
  draw_element_marks(canvas, cell, row, column);
  canvas.text(x, y, owners.label(lowest), {label_size, Anchor::middle});
}

void draw_ticks(Canvas& canvas, const GridSide& rows, const GridSide& columns, const Edges& ys,
                const Edges& xs) {
  const auto index_at = [](const GridSide& side, std::size_t edge) {
    return tick(edge == 0 ? 0 : side.bands[edge - 1].stop);
  };
  for (std::size_t i = 0; i < xs.size() && !columns.title.empty(); ++i) {
    canvas.text(xs[i], ys[0] - 9, index_at(columns, i), {tick_size, Anchor::middle, faint_ink});
  }
  for (std::size_t i = 0; i < ys.size() && !rows.title.empty(); ++i) {
    canvas.text(xs[0] - 5, ys[i] + (i == 0 ? 3 : 0), index_at(rows, i),
                {tick_size, Anchor::end, faint_ink});
  }
  if (columns.title.empty()) return;
  const std::string titles = rows.title.empty() ? "" : rows.title + " ↓, ";
  canvas.text(xs[0], 6, titles + columns.title + " →", {tick_size, Anchor::start, faint_ink});
}

}  // namespace

Canvas draw_grid(const GridSide& rows, const GridSide& columns, int rank_part, const Owners& owners,
                 double size) {
  // The proportions follow the tensor's, up to 3 to 1.
  const double aspect = std::clamp(extent(columns) / extent(rows), 1.0 / 3, 3.0);
  const double width = columns.title.empty() ? 80 : size * std::min(1.0, aspect);
  const double height = rows.title.empty() ? 44 : size / std::max(1.0, aspect);
  const std::string longest = owners.label(rank_part + highest_part(rows) + highest_part(columns));
  const double least_width =
      std::max({least_cell, text_width(longest, label_size) + 8, widest_tick(columns) + 8});

  const Edges xs =
      edges_of(columns, widest_tick(rows) + (rows.title.empty() ? 3 : 6), width, least_width);
  const Edges ys = edges_of(rows, columns.title.empty() ? 0 : 32, height, least_cell);
  Canvas canvas;
  for (std::size_t r = 0; r < rows.bands.size(); ++r) {
    for (std::size_t c = 0; c < columns.bands.size(); ++c) {
      const Rect cell{xs[c], ys[r], xs[c + 1] - xs[c], ys[r + 1] - ys[r]};
      draw_cell(canvas, cell, rows.bands[r], columns.bands[c], rank_part, owners);
    }
  }
  draw_ticks(canvas, rows, columns, ys, xs);
  return canvas;
}

}  // namespace ostraka::cli

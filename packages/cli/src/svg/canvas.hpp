#pragma once

#include <string>
#include <string_view>

namespace ostraka::cli {

struct Rect {
  double x, y, width, height;
};

enum class Anchor { start, middle, end };

inline constexpr const char* ink = "#1f2933";
inline constexpr const char* faint_ink = "#616e7c";
inline constexpr const char* hatching = "url(#hatching)";

struct Font {
  double size = 12;
  Anchor anchor = Anchor::start;
  const char* colour = ink;
  bool bold = false;
};

/// A part of an SVG picture. It grows to the right and downwards to hold what is drawn.
class Canvas {
 public:
  double width() const { return width_; }
  double height() const { return height_; }

  void rect(const Rect& box, std::string_view fill, std::string_view stroke = "none");
  void line(double x1, double y1, double x2, double y2, std::string_view stroke,
            double opacity = 1);
  void arrow(double x1, double x2, double y);
  /// `y` is the middle of the line. The text is escaped, and shortened if it is very long.
  void text(double x, double y, std::string_view content, const Font& font = {});
  /// Adds a line of text below everything else.
  void caption(std::string_view content, const Font& font = {});
  void place(const Canvas& part, double x, double y);

  /// A whole file, with a margin.
  std::string document() const;

 private:
  void cover(double x, double y);

  std::string elements_;
  double width_ = 0;
  double height_ = 0;
};

/// A generous estimate, since the font is the viewer's.
double text_width(std::string_view content, double size);

/// "#rrggbb"; the hue is in degrees, the others between 0 and 1.
std::string colour(double hue, double saturation, double lightness);

}  // namespace ostraka::cli

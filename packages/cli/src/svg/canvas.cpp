#include "svg/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <sstream>

#include "output.hpp"

namespace ostraka::cli {
namespace {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  ((text << std::fixed << std::setprecision(1)) << ... << parts);
  return text.str();
}

template <class Value>
std::string attribute(const char* name, const Value& value) {
  return join(' ', name, "=\"", value, '"');
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    const bool special = c == '<' || c == '>' || c == '&';
    result += special ? join("&#", int{c}, ';') : std::string(1, c);
  }
  return result;
}

}  // namespace

void Canvas::cover(double x, double y) {
  width_ = std::max(width_, x);
  height_ = std::max(height_, y);
}

void Canvas::rect(const Rect& box, std::string_view fill, std::string_view stroke) {
  elements_ += join("<rect", attribute("x", box.x), attribute("y", box.y),
                    attribute("width", box.width), attribute("height", box.height),
                    attribute("fill", fill), attribute("stroke", stroke), "/>\n");
  cover(box.x + box.width, box.y + box.height);
}

void Canvas::line(double x1, double y1, double x2, double y2, std::string_view stroke,
                  double opacity) {
  elements_ += join("<path d=\"M", x1, ' ', y1, 'L', x2, ' ', y2, '"', attribute("stroke", stroke),
                    attribute("opacity", opacity), "/>\n");
  cover(std::max(x1, x2), std::max(y1, y2));
}

void Canvas::arrow(double x1, double x2, double y) {
  line(x1, y, x2 - 8, y, ink);
  elements_ += join("<path d=\"M", x2, ' ', y, "l-9 -4v8z\"", attribute("fill", ink), "/>\n");
  cover(x2, y + 4);
}

void Canvas::text(double x, double y, std::string_view content, const Font& font) {
  constexpr const char* anchors[] = {"start", "middle", "end"};
  const std::string shown = shortened(content, 100);
  const int anchor = static_cast<int>(font.anchor);
  elements_ += join("<text", attribute("x", x), attribute("y", y + 0.35 * font.size),
                    attribute("font-size", font.size), attribute("text-anchor", anchors[anchor]),
                    attribute("fill", font.colour), font.bold ? " font-weight=\"bold\">" : ">",
                    escaped(shown), "</text>\n");
  const double width = text_width(shown, font.size) * (font.bold ? 1.05 : 1);
  cover(x + width * (1 - 0.5 * anchor), y + 0.7 * font.size);
}

void Canvas::caption(std::string_view content, const Font& font) {
  text(0, height_ + 0.8 * font.size, content, font);
}

void Canvas::place(const Canvas& part, double x, double y) {
  elements_ += join("<g transform=\"translate(", x, ' ', y, ")\">\n", part.elements_, "</g>\n");
  cover(x + part.width_, y + part.height_);
}

std::string Canvas::document() const {
  constexpr double margin = 16;
  const double width = std::ceil(width_) + 2 * margin, height = std::ceil(height_) + 2 * margin;
  Canvas page;
  page.rect({0, 0, width, height}, "#ffffff");
  page.place(*this, margin, margin);
  return join(R"(<svg xmlns="http://www.w3.org/2000/svg")", attribute("width", width),
              attribute("height", height), attribute("viewBox", join("0 0 ", width, ' ', height)),
              R"svg( font-family="Helvetica, Arial, sans-serif">
<defs><pattern id="hatching" width="8" height="8" patternUnits="userSpaceOnUse">
<path d="M-2 2l4 -4M0 8l8 -8M6 10l4 -4" stroke="#ffffff" stroke-width="2" opacity="0.7"/>
</pattern></defs>
)svg",
              page.elements_, "</svg>\n");
}

double text_width(std::string_view content, double size) {
  return 0.64 * size * static_cast<double>(count_characters(content));
}

std::string colour(double hue, double saturation, double lightness) {
  const double spread = saturation * std::min(lightness, 1 - lightness);
  const auto channel = [&](double shift) {
    const double k = std::fmod(shift + hue / 30, 12);
    const double value = lightness - spread * std::clamp(std::min(k - 3, 9 - k), -1.0, 1.0);
    return static_cast<unsigned>(std::lround(255 * value));
  };
  char text[32];
  std::snprintf(text, sizeof(text), "#%02x%02x%02x", channel(0), channel(8), channel(4));
  return text;
}

}  // namespace ostraka::cli

#include <ostraka/sharding/limits.hpp>
#include <ostraka/sharding/shape.hpp>

#include "scanner.hpp"

namespace ostraka {

std::string to_string(std::span<const std::int64_t> shape) {
  std::string text = "(";
  for (const std::int64_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(extent);
  }
  return text + ")";
}

std::vector<std::int64_t> parse_shape(std::string_view text) {
  detail::Scanner in(text, "shape", "\"5,3\" or \"5x3\"");
  const std::size_t start = in.mark();
  if (in.word() != "torch.Size") in.rewind(start);
  const std::string closers = in.open_brackets();
  std::vector<std::int64_t> shape;
  for (bool more = !in.at_close(); more;) {
    const std::size_t place = in.mark();
    if (shape.size() == max_dims) in.fail("a tensor has at most 8 dims");
    shape.push_back(in.number());
    if (shape.back() < 0) in.fail_at(place, "an extent cannot be negative");
    more = in.accept("xX*") || (in.accept(",") && !in.at_close());
  }
  in.close_brackets(closers);
  in.finish();
  return shape;
}

}  // namespace ostraka

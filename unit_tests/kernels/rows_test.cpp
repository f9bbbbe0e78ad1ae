// Rows by index, in widths that leave every kind of remainder.
#include <ostraka/kernels/element_type.hpp>
#include <vector>

#include "kernels/rows/row_copy.hpp"
#include "kernels/rows/row_queue.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

template <class T>
void check_rows(std::int64_t width, bool streaming) {
  const std::vector<std::int32_t> begin{0, 2, 2, 5}, others{4, 0, 1, 3, 2};
  const std::vector<double> weights{2, -1, 0.5, 4, -2};
  const Kokkos::View<T**, Kokkos::LayoutRight, Kokkos::HostSpace> few("few", 3, width),
      many("many", 5, width), sums("sums", 3, width);
  const auto rows_of = [&](const auto& view) {
    return detail::RowMemory{reinterpret_cast<std::byte*>(view.data()), width};
  };
  const auto value = [](std::int64_t row, std::int64_t column) {
    return double((row * 5 + column) % 9 - 4);
  };
  for (std::int64_t k = 0; k < 3 * width; ++k)
    few(k / width, k % width) = T(value(k / width, k % width));

  std::vector<double> dots(5);
  detail::SpreadJob spread{3,  width,          rows_of(few),   rows_of(many),
                           {}, {begin.data()}, {others.data()}};
  detail::RowQueue queue;
  queue.run(element_type_of<T>, spread, streaming);
  spread.weights = weights.data();
  spread.paired = spread.to;
  spread.dots = dots.data();
  queue.run(element_type_of<T>, spread, streaming);
  queue.run(element_type_of<T>,
            detail::SumJob{3,
                           width,
                           rows_of(many),
                           rows_of(sums),
                           {},
                           {begin.data()},
                           others.data(),
                           weights.data()},
            streaming);

  std::int64_t wrong = 0;
  for (int row = 0; row < 3; ++row) {
    double squared_weights = 0, squared_values = 0;
    for (std::int64_t column = 0; column < width; ++column)
      squared_values += value(row, column) * value(row, column);
    for (int c = begin[row]; c < begin[row + 1]; ++c) {
      squared_weights += weights[c] * weights[c];
      wrong += dots[c] != squared_values;
      for (std::int64_t column = 0; column < width; ++column)
        wrong += many(others[c], column) != weights[c] * value(row, column);
    }
    for (std::int64_t column = 0; column < width; ++column)
      wrong += sums(row, column) != squared_weights * value(row, column);
  }
  INFO(to_string(element_type_of<T>) << " of width " << width);
  CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("rows are spread, weighed and summed in any width", "[host]") {
  for (const std::int64_t width : {1, 7, 16, 61, 64, 256, 1111}) {
    for (const bool streaming : {false, true}) {
      check_rows<float>(width, streaming);
      check_rows<double>(width, streaming);
      check_rows<float16>(width, streaming);
      check_rows<bfloat16>(width, streaming);
    }
  }
}

TEST_CASE("rows of any length are copied by index or in turn, and nothing around them", "[host]") {
  constexpr std::int64_t rows = 150, margin = 67;
  const std::int64_t bytes = GENERATE(1, 3, 8, 20, 56, 64, 65, 300, 513);
  const std::int64_t gap = GENERATE(0, 5);
  const bool by_index = GENERATE(false, true), streaming = GENERATE(false, true);
  const std::int64_t stride = bytes + gap;
  std::vector<std::uint8_t> from(rows * stride), to(rows * stride + 2 * margin), expected = to;
  for (std::size_t i = 0; i < from.size(); ++i) from[i] = std::uint8_t(1 + i % 251);
  std::vector<std::int32_t> order(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    order[row] = std::int32_t(by_index ? row * 37 % rows : row);
    std::copy_n(&from[order[row] * stride], bytes, &expected[margin + row * stride]);
  }
  detail::RowCopy copy{detail::RowArray::dense(&to[margin], 1, bytes, stride),
                       detail::RowArray::dense(from.data(), 1, bytes, stride), rows};
  copy.from.order = by_index ? order.data() : nullptr;
  copy.streaming = streaming;
  detail::copy_rows({}, copy);
  INFO("rows of " << bytes << " bytes, " << stride << " apart");
  CHECK(std::ranges::equal(to, expected));
}

}  // namespace ostraka::test

#include <algorithm>
#include <numeric>
#include <ostraka/sharding/error.hpp>
#include <ostraka/view/order.hpp>

namespace ostraka {
namespace {

template <class Dims>
std::string braced(const Dims& dims, int size) {
  std::string text = "Order{";
  for (int level = 0; level < size; ++level) {
    text.append(level == 0 ? "" : ", ").append(std::to_string(dims[level]));
  }
  return text + "}";
}

void require_supported(std::int64_t dims) {
  if (dims >= 0 && dims <= max_dims) return;
  throw ShardingError("an Order has 0 to " + std::to_string(max_dims) + " dims, not " +
                      std::to_string(dims));
}

}  // namespace

Order::Order(std::span<const int> dims) {
  require_supported(std::ssize(dims));
  const int size = static_cast<int>(dims.size());
  std::array<bool, max_dims> seen{};
  for (const int given : dims) {
    const int dim = given < 0 ? given + size : given;
    if (dim < 0 || dim >= size || seen[dim]) {
      throw ShardingError(braced(dims, size) + " must list each of the dims 0 to " +
                          std::to_string(size - 1) + " once, slowest first");
    }
    seen[dim] = true;
    dims_[size_++] = static_cast<std::int8_t>(dim);
  }
}

Order Order::right(int dims) {
  require_supported(dims);
  Order order;
  order.size_ = static_cast<std::int8_t>(dims);
  std::iota(order.dims_.begin(), order.dims_.begin() + dims, std::int8_t{0});
  return order;
}

Order Order::left(int dims) {
  Order order = right(dims);
  for (int level = 0; level < dims; ++level) {
    order.dims_[level] = static_cast<std::int8_t>(dims - 1 - level);
  }
  return order;
}

std::string to_string(const Order& order) {
  if (order == Order::right(order.dims())) return "LayoutRight";
  if (order == Order::left(order.dims())) return "LayoutLeft";
  return braced(order, order.dims());
}

}  // namespace ostraka

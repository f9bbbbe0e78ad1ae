// Strided arrays of any arithmetic type, which tests read and write as complex doubles.
#pragma once

#include <complex>
#include <numeric>
#include <ostraka/kernels/element_type.hpp>
#include <random>
#include <vector>

#include "kernels/map/pass.hpp"

namespace ostraka::test {

using Index = std::vector<std::int64_t>;
using Wide = std::complex<double>;

inline std::int64_t below(std::mt19937_64& random, std::int64_t bound) {
  return std::int64_t(random() % bound);
}

/// Calls `visit(index)` in row-major order.
template <class Visit>
void for_each_index(const Index& extents, const Visit& visit) {
  if (std::ranges::count(extents, 0) > 0) return;
  Index index(extents.size());
  for (auto dim = std::ssize(index); dim >= 0;) {
    visit(index);
    for (dim = std::ssize(index) - 1; dim >= 0 && ++index[dim] == extents[dim]; --dim)
      index[dim] = 0;
  }
}

/// In memory that the host and a device can both reach. Its gaps hold a pattern.
class Array {
 public:
  /// Row-major and dense, or as often with other orders, steps and padding.
  Array(ElementType type, const Index& extents, std::mt19937_64& random)
      : type_(type), extents_(extents), strides_(extents.size()) {
    Index order(extents.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (below(random, 3) == 0) std::ranges::shuffle(order, random);
    std::int64_t span = below(random, 6) == 0 ? 2 + below(random, 8) : 1;
    for (const std::int64_t dim : order) {
      strides_[dim] = span;
      span = span * std::max<std::int64_t>(extents[dim], 1) +
             (below(random, 6) == 0 ? 1 + below(random, 3) : 0);
    }
    memory_ = decltype(memory_)("array", span * type.bytes);
    std::fill_n(memory_.data(), memory_.size(), pattern);
  }

  detail::PassArray for_pass() const {
    return {{reinterpret_cast<std::byte*>(memory_.data()), type_}, extents_, strides_.data()};
  }

  Wide get(const Index& index) const {
    return visit(index, [](auto& x) { return Wide(x); });
  }
  void set(const Index& index, Wide value) const {
    visit(index, [&]<class T>(T& x) {
      if constexpr (requires { x.imag(); }) {
        return Wide(x = T(value));
      } else {
        return Wide(x = T(value.real()));
      }
    });
  }

  /// Whether nothing but the elements has been written. It overwrites those.
  bool gaps_are_untouched() const {
    for_each_index(extents_,
                   [&](const Index& index) { std::fill_n(at(index), type_.bytes, pattern); });
    return std::count(memory_.data(), memory_.data() + memory_.size(), pattern) ==
           std::ssize(memory_);
  }

 private:
  static constexpr char pattern = 0x5a;

  /// Dims of extent 1 broadcast.
  char* at(const Index& index) const {
    std::int64_t offset = 0;
    for (std::size_t d = 0; d < index.size(); ++d)
      offset += extents_[d] == 1 ? 0 : index[d] * strides_[d];
    return memory_.data() + offset * type_.bytes;
  }

  template <class Visit>
  Wide visit(const Index& index, const Visit& work) const {
    char* const element = at(index);
    if (type_ == element_type_of<float16>) return work(*reinterpret_cast<float16*>(element));
    if (type_ == element_type_of<bfloat16>) return work(*reinterpret_cast<bfloat16*>(element));
    if (type_ == element_type_of<float>) return work(*reinterpret_cast<float*>(element));
    if (type_ == element_type_of<double>) return work(*reinterpret_cast<double*>(element));
    if (type_ == element_type_of<std::int32_t>)
      return work(*reinterpret_cast<std::int32_t*>(element));
    if (type_ == element_type_of<std::int64_t>)
      return work(*reinterpret_cast<std::int64_t*>(element));
    if (type_ == element_type_of<Wide>) return work(*reinterpret_cast<Wide*>(element));
    return work(*reinterpret_cast<std::complex<float>*>(element));
  }

  ElementType type_;
  Index extents_, strides_;
  Kokkos::View<char*, detail::PinnedSpace> memory_;
};

/// Mostly short, or next to a vector's or a buffer's length, with about `volume` elements in all.
inline Index random_shape(std::mt19937_64& random, std::int64_t dims, std::int64_t volume) {
  const Index usual{1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 33, 64, 130};
  Index extents(dims);
  for (std::int64_t& extent : extents) {
    const bool is_last = &extent == &extents.back();
    extent = std::min(volume, is_last ? volume / 2 + 1 + below(random, volume)
                                      : usual[below(random, std::ssize(usual))]);
    volume /= extent;
  }
  std::ranges::shuffle(extents, random);
  return extents;
}

}  // namespace ostraka::test

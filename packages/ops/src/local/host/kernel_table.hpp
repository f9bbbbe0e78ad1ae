#pragma once

#include "plane_kernels.hpp"
#include "product_kernel.hpp"
#include "transpose_kernel.hpp"

namespace ostraka::detail::local::OSTRAKA_ISA {

template <class Visitor>
auto visit_element(Number number, Visitor visit) {
  if (number == Number::f32) return visit(Element<float>());
  if (number == Number::f64) return visit(Element<double>());
  if (number == Number::c64) return visit(Element<float, 2>());
  if (number == Number::c128) return visit(Element<double, 2>());
  if (number == Number::i32) return visit(Element<std::uint32_t>());
  return visit(Element<std::uint64_t>());
}

template <class T, Access Inputs = Access::contiguous_alone>
PlaneKernel find_plane_of(Access access, bool lanes_summed) {
  if (access == Access::transposed) return &TransposeLoops<T>::copy;
  if constexpr (Inputs != Access::strided_pair) {
    constexpr auto next = static_cast<Access>(static_cast<int>(Inputs) + 1);
    if (access != Inputs) return find_plane_of<T, next>(access, lanes_summed);
  }
  return lanes_summed ? &PlaneLoops<T, Inputs>::reduce : &PlaneLoops<T, Inputs>::combine;
}

inline PlaneKernel find_plane(Number number, Access access, bool lanes_summed) {
  return visit_element(
      number, [&](auto element) { return find_plane_of<decltype(element)>(access, lanes_summed); });
}

inline ProductKernel find_product(Number number) {
  return visit_element(number, [](auto element) -> ProductKernel {
    return &ProductLoops<decltype(element)>::multiply;
  });
}

}  // namespace ostraka::detail::local::OSTRAKA_ISA

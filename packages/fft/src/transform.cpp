#include "transform.hpp"

#include <numeric>
#include <ostraka/sharding/error.hpp>

namespace ostraka::detail::fft {

Transform::Transform(Kind what, bool is_scaled, const Extents& input_shape,
                     const std::optional<Extents>& given_dims, std::int64_t real_extent)
    : kind(what), scaled(is_scaled), shape(input_shape), complex_shape(input_shape) {
  const auto rank = std::ssize(shape);
  Extents listed(rank);
  std::iota(listed.begin(), listed.end(), 0);
  if (given_dims) listed = *given_dims;
  if (listed.empty()) throw ShardingError("there is no dim to transform");
  int dim = 0;
  for (const std::int64_t given : listed) {
    if (given < -rank || given >= rank) {
      throw ShardingError("a tensor of " + std::to_string(rank) + " dims has no dim " +
                          std::to_string(given));
    }
    dim = static_cast<int>(given < 0 ? given + rank : given);
    if (has_dim(dims, dim)) throw ShardingError("dim " + std::to_string(dim) + " is listed twice");
    if (shape[dim] == 0) throw ShardingError("dim " + std::to_string(dim) + " has no points");
    dims |= 1U << dim;
  }
  if (kind == Kind::forward || kind == Kind::backward) return;
  real_dim = dim;
  if (kind == Kind::from_real) {
    complex_shape[dim] = shape[dim] / 2 + 1;
  } else if (real_extent > 0 && real_extent / 2 + 1 == shape[dim]) {
    shape[dim] = real_extent;
  } else {
    throw ShardingError("dim " + std::to_string(dim) + " has " + std::to_string(shape[dim]) +
                        " modes, which is not n / 2 + 1 for a real extent n of " +
                        std::to_string(real_extent) + "; slice or pad it first");
  }
}

double Transform::scale() const {
  double points = 1;
  for (int dim = 0; scaled && dim < std::ssize(shape); ++dim)
    points *= has_dim(dims, dim) ? static_cast<double>(shape[dim]) : 1;
  return 1 / points;
}

ElementType complex_type(Kind kind, ElementType input) {
  constexpr ElementType single{ElementKind::complex64, 8}, twice{ElementKind::complex128, 16};
  for (const ElementType type : {single, twice}) {
    if (input == (kind == Kind::from_real ? real_type(type) : type)) return type;
  }
  throw ShardingError("it holds " + to_string(input) +
                      (kind == Kind::from_real
                           ? "; cast it to f32 or f64, or call fftn if it is complex"
                           : "; cast it to c64 or c128, or call rfftn if it is real"));
}

ElementType real_type(ElementType complex) {
  return complex.bytes == 8 ? element_type_of<float> : element_type_of<double>;
}

std::string describe_dims(DimSet dims) {
  Extents listed;
  for (int dim = 0; dim < max_dims; ++dim) {
    if (has_dim(dims, dim)) listed.push_back(dim);
  }
  return to_string(listed);
}

}  // namespace ostraka::detail::fft

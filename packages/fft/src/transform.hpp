#pragma once

#include <ostraka/fft/transforms.hpp>

#include "kernels/map/pass.hpp"
#include "line_plan.hpp"

namespace ostraka::detail::fft {

/// What is computed, whatever the mesh.
struct Transform {
  /// Checks the call, and throws `ShardingError`. Without `dims`, over all.
  Transform(Kind what, bool is_scaled, const Extents& input_shape,
            const std::optional<Extents>& given_dims, std::int64_t real_extent);

  bool has_real_dim(DimSet among) const { return real_dim >= 0 && has_dim(among, real_dim); }
  /// Of the tensor while these dims remain to be done.
  const Extents& shape_with(DimSet remaining) const {
    return is_real_with(remaining) ? shape : complex_shape;
  }
  bool is_real_with(DimSet remaining) const {
    return kind == Kind::from_real ? has_real_dim(remaining)
                                   : kind == Kind::to_real && remaining == 0;
  }
  double scale() const;

  Kind kind;
  bool scaled;  ///< By one over the number of points.
  DimSet dims = 0;
  int real_dim = -1;  ///< It is done first from real numbers, and last to them.
  Extents shape;      ///< Of the real side, if there is one.
  Extents complex_shape;
};

/// The type of the complex side. Throws `ShardingError` for an input that does not fit.
ElementType complex_type(Kind kind, ElementType input);
ElementType real_type(ElementType complex);

/// "(0, 2)".
std::string describe_dims(DimSet dims);

}  // namespace ostraka::detail::fft

#include "tile_job.hpp"

namespace ostraka::detail {
namespace {

bool holds_complex(ElementType type) {
  return type.kind == ElementKind::complex64 || type.kind == ElementKind::complex128;
}

}  // namespace

bool can_reduce(ElementType type, ReduceOp op) {
  switch (type.kind) {
    case ElementKind::float16:
    case ElementKind::bfloat16:
    case ElementKind::float32:
    case ElementKind::float64:
      return true;
    case ElementKind::complex64:
    case ElementKind::complex128:
      return op != ReduceOp::max && op != ReduceOp::min;
    case ElementKind::int32:
    case ElementKind::int64:
      return op != ReduceOp::avg;
    default:
      return false;
  }
}

bool can_convert(ElementType from, ElementType to) {
  if (from.kind == ElementKind::opaque || to.kind == ElementKind::opaque) return from == to;
  return !holds_complex(from) || holds_complex(to);
}

}  // namespace ostraka::detail

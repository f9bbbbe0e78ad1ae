/// @file
/// Calls are local unless they say otherwise. A shape, placements or a dim that does not fit is a
/// `ShardingError`.
#pragma once

#include <cstdint>
#include <memory>
#include <ostraka/comm/detail/collective_call.hpp>
#include <ostraka/comm/mesh.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <ostraka/view/detail/typed_piece.hpp>
#include <ostraka/view/index_map.hpp>
#include <ostraka/view/owner_map.hpp>
#include <string>

namespace ostraka {

class AnyShardedView;

namespace detail {

class SharedSegment;
struct Cover;

struct Tensor {
  std::string label;
  Mesh mesh;
  Sharding sharding;
  Piece piece;
  /// Set if the piece lies in memory that the node's other ranks can map. `piece` owns it.
  const SharedSegment* segment = nullptr;
  bool shape_known = true;  ///< False on a rank outside the mesh of a `from_local`.
  /// Set if `piece` is not the sharding's. Only `HaloView` and `BoxedView` hold such tensors.
  std::shared_ptr<const Cover> cover{};
  /// What tells it from others of its form: its label, or the call that made it. Writing to the
  /// tensor leaves it as it is.
  Fingerprint origin{};
  bool is_result = false;  ///< Its memory was allocated by the call that returned it.
};

inline const Tensor& tensor_of(const AnyShardedView& view);
inline bool exposes_terms(const AnyShardedView& view);
[[noreturn]] void throw_unallocated();

/// Its origin, shape, sharding and element type. An empty View has one too.
Fingerprint fingerprint_of(const AnyShardedView& view);
/// For a result, before anyone else has it.
AnyShardedView with_origin(AnyShardedView view, Fingerprint origin);

/// Throws `ShardingError` unless the piece can be seen as a View of this form.
void require_form(const Tensor& tensor, const Form& form, const DimArray& static_extents);

void read_item(const AnyShardedView& view, ElementType type, void* item);

}  // namespace detail

/// A tensor spread over a mesh, whose element type and number of dims are known at run time.
/// Like a `Kokkos::View` it is a handle: copies share the data.
class AnyShardedView {
 public:
  /// No tensor yet: every call but assignment and `is_allocated` throws.
  AnyShardedView() = default;
  /// Allocates zeros. Local, unless `options.node_shared` is set.
  AnyShardedView(const std::string& label, const Mesh& mesh, const Shape& shape,
                 const PlacementSpec& placements, ElementType type,
                 const AllocationOptions& options = {});
  explicit AnyShardedView(detail::Tensor tensor);
  explicit AnyShardedView(std::shared_ptr<const detail::Tensor> tensor)
      : tensor_(std::move(tensor)) {}

  /// Whether it has a tensor.
  bool is_allocated() const { return tensor_ != nullptr; }
  /// Its name in errors, and by default in files.
  const std::string& label() const { return tensor().label; }
  /// The ranks that it is spread over.
  const Mesh& mesh() const { return tensor().mesh; }
  /// Its global shape and placements.
  const Sharding& sharding() const { return tensor().sharding; }
  /// The type of its elements.
  ElementType element_type() const { return tensor().piece.type; }
  /// Where this rank's piece lies.
  Space space() const { return tensor().piece.memory->space; }
  /// The number of dims.
  int dims() const { return tensor().piece.dims; }

  /// The global extent. Here and below a dim may be negative.
  std::int64_t extent(int dim) const;
  /// Of this rank's piece.
  std::int64_t local_extent(int dim) const;
  /// Of this rank's piece, in elements.
  std::int64_t stride(int dim) const;
  /// The first element of this rank's piece.
  void* data() const { return tensor().piece.data; }

  /// This rank's piece, with no copy. Throws `ShardingError` on a wrong type, rank, space or order.
  template <class DataType, class... Properties>
  Kokkos::View<DataType, Properties...> local() const {
    using View = Kokkos::View<DataType, Properties...>;
    require<View>();
    return detail::view_of<View>(tensor().piece);
  }

  /// For kernels: between this rank's local indices and global ones.
  IndexMap index_map() const { return {sharding(), mesh().rank()}; }
  /// For kernels: which rank holds a global index.
  OwnerMap owner_map() const { return {sharding(), mesh().rank(), *tensor().piece.memory}; }

  /// The one element, reduced and converted, on every rank of the mesh; zero outside it.
  /// Collective.
  template <class T = double>
  T item() const {
    T value{};
    detail::read_item(*this, element_type_of<T>, &value);
    return value;
  }

 protected:
  /// A copy in that order of a result to which there is no other handle; otherwise `view`. Local.
  static AnyShardedView reordered_if_unshared(const AnyShardedView& view, const Order& order);

  template <class View>
  void require() const {
    detail::require_form(tensor(), detail::form_of<View>(), detail::static_extents<View>());
  }

 private:
  friend const detail::Tensor& detail::tensor_of(const AnyShardedView& view);
  friend AnyShardedView detail::with_origin(AnyShardedView view, detail::Fingerprint origin);
  friend bool detail::exposes_terms(const AnyShardedView& view);
  friend AnyShardedView terms(AnyShardedView view);

  const detail::Tensor& tensor() const {
    if (!tensor_) detail::throw_unallocated();
    return *tensor_;
  }

  std::shared_ptr<const detail::Tensor> tensor_;
  bool exposes_terms_ = false;
};

namespace detail {

inline const Tensor& tensor_of(const AnyShardedView& view) { return view.tensor(); }
/// Whether the handle comes from `terms`.
inline bool exposes_terms(const AnyShardedView& view) { return view.exposes_terms_; }

enum class Contents { zeros, uninitialized };

/// An unpadded tensor in `form.order`.
AnyShardedView allocate(const std::string& label, const Mesh& mesh, const Shape& shape,
                        const PlacementSpec& placements, const Form& form, Contents contents,
                        bool node_shared = false);

}  // namespace detail
}  // namespace ostraka

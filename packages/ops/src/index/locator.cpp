#include "locator.hpp"

#include "math/rules.hpp"
#include "shape/shape_operation.hpp"
#include "sharding/balance.hpp"

namespace ostraka::detail::indexing {

/// Threads that meet several stray indices race, and any of those will do.
struct StrayIndex {
  std::int64_t is_found, value;
};

struct FindPlaces {
  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    std::int64_t own[max_dims] = {}, offset = 0, rest = item;
    for (int k = dims - 1; k >= 0; --k) {
      const std::int64_t outer = k == 0 ? 0 : rest / extents[k];
      own[k] = rest - outer * extents[k];
      offset += own[k] * index_strides[k];
      rest = outer;
    }
    const std::int64_t given = is_wide ? static_cast<const std::int64_t*>(index)[offset]
                                       : static_cast<const std::int32_t*>(index)[offset];
    const std::int64_t value = given < 0 && by_element ? given + owners.extent(dim) : given;
    const bool is_stray = value < 0 || value >= owners.extent(dim);
    if (is_stray) *stray = {1, given};

    Owners::Location all;
    for (int k = by_element ? 0 : dim; !is_stray && k < (by_element ? dims : dim + 1); ++k) {
      Owners::Location at{0, 0, own[k], extents[k]};
      if (k == dim) {
        at = owners.locate(k, value);
      } else if ((aligned_dims >> k & 1U) == 0) {
        at = owners.locate(k, owners.extent(k) == 1 ? 0 : item_map.global(k, own[k]));
      }
      all = {all.shift + at.shift, all.other_axes | at.other_axes,
             all.index * at.extent + at.index};
    }
    const bool is_left_out = is_stray || (all.other_axes & filtering_axes) != 0;
    places[item] = is_left_out ? -1 : all.index;
    if (destinations != nullptr)
      destinations[item] = is_left_out ? ranks : owners.position() + all.shift;
  }

  Owners owners;
  IndexMap item_map;
  int dim, dims, ranks;
  bool by_element, is_wide;
  DimSet aligned_dims;
  Axes filtering_axes;
  const void* index;
  StrayIndex* stray;
  std::int64_t* places = nullptr;
  std::int32_t* destinations = nullptr;
  std::int64_t extents[max_dims] = {}, index_strides[max_dims] = {};
};

namespace {

RowArray rows_along(const Piece& piece, int first_dim, int dims) {
  RowArray array{piece.data, piece.type.bytes};
  for (int dim = 0; dim < piece.dims; ++dim) {
    Spacing& spacing = dim >= first_dim && dim < first_dim + dims ? array.rows : array.columns;
    spacing.add(piece.extents[dim], piece.strides[dim] * piece.type.bytes);
  }
  return array;
}

bool is_cut_alike(const Sharding& a, const Sharding& b, int dim) {
  const auto same_cut = [&](const AxisCut& cut) {
    return a.placements()[cut.axis()] == b.placements()[cut.axis()];
  };
  return a.global_shape()[dim] == b.global_shape()[dim] &&
         state_of(a).cutting_axes[dim] == state_of(b).cutting_axes[dim] &&
         std::ranges::all_of(state_of(a).cuts[dim], same_cut);
}

}  // namespace

void require_index_type(ElementType type) {
  if (is_among(type, kinds::integers)) return;
  throw ShardingError("indices must be i32 or i64, and these are " + to_string(type) +
                      "; cast them");
}

ItemRule::ItemRule(const Addressing& how, const Extents& table_shape, const Extents& index_shape)
    : dim(shapes::existing_dim(how.dim, table_shape)) {
  const int dims = static_cast<int>(table_shape.size());
  if (how.by_element) {
    if (index_shape.size() != table_shape.size()) {
      throw ShardingError("the index must have the tensor's " + std::to_string(dims) +
                          " dims; unsqueeze it, or use index_select");
    }
    Extents beside = table_shape;
    beside[dim] = index_shape[dim];
    gather = math::broadcast_rule(std::array{beside, index_shape});
  } else {
    Extents shape = table_shape;
    shape.insert(shape.erase(shape.begin() + dim), index_shape.begin(), index_shape.end());
    gather = shapes::same_dims(shape);
    std::vector<DimRule::Dim>& of_table = gather.inputs[0];
    const auto first = of_table.begin() + dim, last = first + std::ssize(index_shape);
    const std::vector<DimRule::Dim> of_index(first, last);
    of_table.insert(of_table.erase(first, last), DimRule::Dim());
    gather.inputs.push_back(of_index);
  }
  gather.inputs[0][dim] = {max_dims};
  gather.extents[max_dims] = table_shape[dim];
  gather.coupled = gather.indexed = std::uint64_t{1} << max_dims;
}

Lookup::Lookup(Addressing addressing, Sharding table_sharding, Sharding item_sharding,
               int index_dims, bool scatters)
    : how(addressing),
      table(std::move(table_sharding)),
      items(std::move(item_sharding)),
      first_item_dim(how.by_element ? 0 : how.dim),
      item_dims(index_dims) {
  for (int dim = 0; dim < table.dims(); ++dim) {
    if (dim != how.dim && (!how.by_element || is_cut_alike(table, items, dim))) {
      aligned_dims |= 1U << dim;
      continue;
    }
    for (const AxisCut& cut : state_of(table).cuts[dim]) {
      (scatters && !items.placements()[cut.axis()].is_cut() ? filtering_axes : crossed_axes) |=
          only(cut.axis());
    }
  }
}

RowArray Lookup::places_in(const Piece& piece) const {
  return rows_along(piece, first_item_dim, how.by_element ? piece.dims : 1);
}

RowArray Lookup::items_in(const Piece& piece) const {
  return rows_along(piece, first_item_dim, item_dims);
}

std::vector<ImplicitMove> Lookup::exchanges(ElementType type) const {
  if (crossed_axes == 0) return {};
  return {{.of = ImplicitMove::Of::rows,
           .from = table,
           .to = with_placement(table, crossed_axes, Replicate()),
           .most_received = most_elements(items) * type.bytes}};
}

Locator::Locator(const Lookup& lookup, const PieceCall& call, bool is_kept)
    : lookup_(lookup),
      name_(call.operation.name()),
      exchange_(RowGroup(call.result.mesh()), name_, math::runs_on_device(call), is_kept),
      owners_(lookup.table, call.result.mesh().rank(), bounds_),
      item_map_(lookup.items, call.result.mesh().rank()),
      bounds_copy_(scratch_for_kernels(exchange_.on_device())),
      own_places_(scratch_for_kernels(exchange_.on_device())),
      asked_places_(scratch_for_kernels(exchange_.on_device())),
      stray_(scratch_for_both(exchange_.on_device())) {}

void Locator::locate(const Execution& exec, const Launcher& launcher, const Piece& index,
                     const Piece& items) {
  if (!bounds_.empty() && !bounds_copy_.buffer()) {
    auto* const copy = bounds_copy_.reserve<std::int64_t>(std::ssize(bounds_));
    launcher.copy(copy, bounds_.data(), bounds_.size() * sizeof(std::int64_t));
    owners_.read_bounds_at(copy);
  }
  auto* const stray = stray_.reserve<StrayIndex>(1);
  FindPlaces find{owners_,
                  item_map_,
                  lookup_.how.dim,
                  lookup_.item_dims,
                  exchange_.group().size(),
                  lookup_.how.by_element,
                  index.type.bytes == 8,
                  lookup_.aligned_dims,
                  lookup_.filtering_axes,
                  index.data,
                  stray};
  count_ = 1;
  for (int k = 0; k < find.dims; ++k) {
    count_ *= find.extents[k] = items.extents[lookup_.first_item_dim + k];
    find.index_strides[k] = index.extents[k] > 1 ? index.strides[k] : 0;
  }
  const auto find_places = [&](std::int32_t* destinations) {
    *stray = {};
    places_ = find.places = own_places_.reserve<std::int64_t>(count_);
    find.destinations = destinations;
    launcher.for_each("ostraka::index", count_, 64, find);
  };
  const auto check = [&] {
    if (launcher.on_device()) fence(launcher.device());
    if (stray->is_found == 0) return;
    const std::int64_t extent = owners_.extent(find.dim);
    throw ShardingError(name_ + ": the index " + std::to_string(stray->value) +
                        " is out of range for dim " + std::to_string(find.dim) + " of " +
                        to_string(lookup_.table.global_shape()) + "; give one from " +
                        std::to_string(find.by_element ? -extent : 0) + " to " +
                        std::to_string(extent - 1));
  };
  // By reference, so that no `std::function` allocates.
  if (lookup_.crossed_axes == 0) {
    const auto find_and_check = [&] {
      find_places(nullptr);
      check();
    };
    return lookup_.how.is_trusted ? find_places(nullptr)
                                  : exchange_.agree(std::cref(find_and_check));
  }
  exchange_.route(exec, count_, std::cref(find_places), std::cref(check));
  count_ = exchange_.arrivals();
  places_ = asked_places_.reserve<std::int64_t>(count_);
  exchange_.send(exec, RowArray::dense(find.places, sizeof(std::int64_t)),
                 RowArray::dense(places_, sizeof(std::int64_t)));
}

}  // namespace ostraka::detail::indexing

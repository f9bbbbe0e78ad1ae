#pragma once

#include <functional>
#include <ostraka/view/any_sharded_view.hpp>

namespace ostraka::detail {

/// Like `allocate`, but lets `widen` first change the piece's extents and give the tensor a cover.
Tensor allocate_widened(const std::string& label, const Mesh& mesh, const Shape& shape,
                        const PlacementSpec& placements, const Form& form, Contents contents,
                        bool node_shared, const std::function<void(Tensor&)>& widen);

}  // namespace ostraka::detail

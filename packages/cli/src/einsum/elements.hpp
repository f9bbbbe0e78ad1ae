// The operands' elements, and the checksum of the result's. All are collective over the mesh.
#pragma once

#include <ostraka/view/any_sharded_view.hpp>

#include "einsum/einsum_job.hpp"
#include "json.hpp"

namespace ostraka::cli {

/// Row-major, in host memory.
AnyShardedView allocate_on_host(const std::string& label, const Mesh& mesh,
                                const Sharding& sharding, ElementType type);

/// Operand `number`, from its file, or else with element i equal to (7i + 3 * number) % 11 - 5.
AnyShardedView make_operand(const OperandFiles& files, const EinsumJob& job, const Mesh& mesh,
                            int number);

/// The sum of element i times 1 + i % 13, as "checksum", and "checksum_imaginary" if it is complex.
Json checksum_of(const AnyShardedView& result);

}  // namespace ostraka::cli

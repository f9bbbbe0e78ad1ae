#pragma once

#include <ostraka/comm/settings.hpp>
#include <ostraka/ops/detail/einsum_plan.hpp>
#include <ostraka/view/element_type.hpp>

#include "options.hpp"

namespace ostraka::cli {

/// The contraction that the command line asks for. Its plan always has an output.
struct EinsumJob {
  ElementType type;
  detail::EinsumPlan plan;
};

/// Reads no more of the files than their headers, and needs no MPI.
EinsumJob plan_job(const Options& options, const MeshShape& mesh, const Settings& settings);

}  // namespace ostraka::cli

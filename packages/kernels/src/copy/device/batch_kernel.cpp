#include "batch_kernel.hpp"

#include <algorithm>
#include <bit>
#include <ostraka/kernels/detail/launch_kernel.hpp>

#include "blocks.hpp"
#include "kernels/launch/teams.hpp"
#include "transposed_block.hpp"

namespace ostraka::detail {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

constexpr int least_resident_teams = 4;
using Policy =
    Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<device_team_size, least_resident_teams>>;

template <class Units>
KOKKOS_FORCEINLINE_FUNCTION void run_block(const Team& team, const Record& record,
                                           std::uint32_t block) {
  if (record.transposes) return run_transposed_block<Units>(team, record, block);
  run_straight_block<Units>(team, record, block);
}

template <template <class> class Units>
KOKKOS_FORCEINLINE_FUNCTION void run_block_of(const Team& team, const Record& record,
                                              std::uint32_t block) {
  if (record.unit_bytes == 16) return run_block<Units<Word<16>>>(team, record, block);
  if (record.unit_bytes == 8) return run_block<Units<Word<8>>>(team, record, block);
  if (record.unit_bytes == 4) return run_block<Units<Word<4>>>(team, record, block);
  if (record.unit_bytes == 2) return run_block<Units<Word<2>>>(team, record, block);
  run_block<Units<Word<1>>>(team, record, block);
}

/// A batch of plain copies gets a kernel without the arithmetic, and so without its registers.
template <bool Computes>
struct RunBatch {
  BatchTables tables;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto block = static_cast<std::uint32_t>(team.league_rank());
    const IndexEntry* entry = tables.index;
    for (int count = tables.entries; count > 1; count -= count / 2) {
      if (entry[count / 2].first_block <= block) entry += count / 2;
    }
    const auto& record = *reinterpret_cast<const Record*>(tables.records + entry->offset);
    if constexpr (Computes) {
      if (record.terms > 0) {
        return run_block_of<ComputedUnits>(team, record, block - entry->first_block);
      }
    }
    run_block_of<CopiedUnits>(team, record, block - entry->first_block);
  }
};

Policy make_policy(const Exec& exec, const BatchTables& tables, int threads) {
  Policy policy(exec, tables.blocks, threads);
  if (tables.transposes) {
    policy.set_scratch_size(0, Kokkos::PerTeam(rectangle_bytes + sizeof(WideWord)));
  }
  return policy;
}

template <bool Computes>
void launch_teams(const Exec& exec, const BatchTables& tables, int threads) {
  // The label is short enough for std::string to hold without allocating.
  launch_kernel("ostraka::tiles", make_policy(exec, tables, threads), RunBatch<Computes>{tables});
}

template <bool Computes>
int prepare_teams() {
  const Exec exec;
  const BatchTables none{.transposes = true};
  const int most =
      make_policy(exec, none, 1).team_size_max(RunBatch<Computes>{none}, Kokkos::ParallelForTag());
  const auto threads = static_cast<int>(std::bit_floor<unsigned>(std::min(most, device_team_size)));
  launch_teams<Computes>(exec, none, threads);
  return threads;
}

}  // namespace

BatchKernel::BatchKernel()
    : copying_team_size_(prepare_teams<false>()), computing_team_size_(prepare_teams<true>()) {}

void BatchKernel::launch(const Exec& exec, const BatchTables& tables) const {
  if (tables.computes) return launch_teams<true>(exec, tables, computing_team_size_);
  launch_teams<false>(exec, tables, copying_team_size_);
}

}  // namespace ostraka::detail

// Finds, makes and frees the contexts of a process.
#include <algorithm>
#include <array>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/transfer.hpp>
#include <ostraka/sharding/error.hpp>
#include <type_traits>

#include "mpi_support.hpp"
#include "watchdog.hpp"

namespace ostraka::detail {
namespace {

using Contexts = std::vector<std::shared_ptr<Context>>;

struct Registry {
  Contexts current;
  Contexts failed;  ///< Messages may be under way in them, so they are never freed.
};

int close_all(MPI_Comm /*comm*/, int /*key*/, void* registry, void* /*extra*/) {
  finish_open_transfers();
  for (const auto& context : static_cast<Registry*>(registry)->current) context->close();
  return MPI_SUCCESS;
}

Registry& registry() {
  // Never destroyed: MPI_Finalize may be called from a static's destructor.
  static Registry* const instance = [] {
    auto* created = new Registry;
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_all, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, created);
    MPI_Comm_free_keyval(&key);
    return created;
  }();
  return *instance;
}

void require_intracommunicator(MPI_Comm comm) {
  int started = 0;
  int finalized = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finalized);
  if (started == 0 || finalized != 0) {
    throw CommError("Mesh: MPI is not running; make an ostraka::ScopeGuard or call MPI_Init first");
  }
  if (comm == MPI_COMM_NULL) throw CommError("Mesh: the communicator is MPI_COMM_NULL");
  int inter = 0;
  MPI_Comm_test_inter(comm, &inter);
  if (inter != 0) {
    throw CommError("Mesh: this is an intercommunicator; join it with MPI_Intercomm_merge first");
  }
}

/// What the ranks settle before they make or reuse a context.
struct Agreement {
  enum Vote { in_use, failed, check, no_shared_memory, negated_workspace, votes };

  Settings settings;                     ///< Rank 0's, made as careful as any rank asks.
  std::array<std::int64_t, votes> most;  ///< The largest of the ranks' votes.
};
static_assert(std::is_trivially_copyable_v<Settings>);

Agreement settle(MPI_Comm comm, const Settings& wanted, bool in_use, bool failed) {
  auto agreement = std::make_unique<Agreement>(
      Agreement{wanted,
                {in_use ? 1 : 0, failed ? 1 : 0, wanted.check ? 1 : 0,
                 wanted.shared_memory == SharedMemory::off ? 1 : 0, -wanted.workspace_bytes}});
  std::array<MPI_Request, 2> requests{};
  check_mpi(MPI_Ibcast(&agreement->settings, sizeof(Settings), MPI_BYTE, 0, comm, requests.data()),
            "MPI_Ibcast");
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, agreement->most.data(), Agreement::votes, MPI_INT64_T,
                           MPI_MAX, comm, &requests[1]),
            "MPI_Iallreduce");
  try {
    wait_until(
        wanted, [&] { return has_completed(requests[0]) && has_completed(requests[1]); },
        [] {
          return Stall{"Mesh", {}};
        });
  } catch (const CommError&) {
    // A collective cannot be cancelled, so MPI keeps its buffers.
    [[maybe_unused]] const Agreement* abandoned = agreement.release();
    throw;
  }
  Settings& settings = agreement->settings;
  settings.check = agreement->most[Agreement::check] != 0;
  settings.workspace_bytes = -agreement->most[Agreement::negated_workspace];
  if (agreement->most[Agreement::no_shared_memory] != 0) settings.shared_memory = SharedMemory::off;
  if (wanted.timeout_seconds > 0) settings.timeout_seconds = wanted.timeout_seconds;
  if (wanted.gpu_aware_mpi) settings.gpu_aware_mpi = wanted.gpu_aware_mpi;
  return *agreement;
}

/// Copies the settings that a context can change while it is in use.
Settings with_adjustable(Settings settings, const Settings& from) {
  settings.check = from.check;
  settings.timeout_seconds = from.timeout_seconds;
  settings.warn_seconds = from.warn_seconds;
  settings.gpu_aware_mpi = from.gpu_aware_mpi;
  return settings;
}

}  // namespace

std::shared_ptr<Context> Context::acquire(MPI_Comm comm, const Settings& wanted) {
  require_intracommunicator(comm);
  Contexts& contexts = registry().current;
  const auto found = std::find_if(contexts.begin(), contexts.end(), [&](const auto& context) {
    int relation = MPI_UNEQUAL;
    MPI_Comm_compare(comm, context->control_comm(), &relation);
    return relation == MPI_CONGRUENT;
  });
  const bool exists = found != contexts.end();
  const Agreement agreed =
      settle(comm, wanted, exists && found->use_count() > 1, exists && !(*found)->usable());

  if (exists) {
    Context& context = **found;
    const Settings adjusted = with_adjustable(context.settings_, agreed.settings);
    if (agreed.most[Agreement::failed] != 0) {
      context.fail("another rank gave up on it", {});
      registry().failed.push_back(*found);
    } else if (agreed.most[Agreement::in_use] != 0 || adjusted == agreed.settings) {
      const bool check =
          adjusted.check || (agreed.most[Agreement::in_use] != 0 && context.settings_.check);
      context.settings_ = adjusted;
      context.settings_.check = check;
      return *found;
    } else {
      context.close();
    }
    contexts.erase(found);
  }
  contexts.push_back(std::make_shared<Context>(comm, agreed.settings));
  return contexts.back();
}

}  // namespace ostraka::detail

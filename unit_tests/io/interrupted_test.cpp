// Each file call of a save or a load, on each rank in turn, is delayed, fails, or is the rank's
// last. unit_tests/cli/test_interrupted.py kills real processes.
#include <dlfcn.h>
#include <fcntl.h>

#include <thread>

#include "file_calls.hpp"
#include "support/test.hpp"
#include "versions.hpp"

namespace {

using namespace ostraka;
using namespace ostraka::test;
using namespace std::chrono_literals;

/// While this file exists, each look at this thread's clock finds it a second later. So a long
/// timeout passes at once when it should, and never on a machine that is merely busy.
thread_local const char* hurry_signal = nullptr;
thread_local std::time_t seconds_skipped = 0;

void touch(const std::string& path) { std::ofstream{path}; }

void wait_for_file(const std::string& path, std::chrono::milliseconds longest = 60s) {
  const auto end = std::chrono::system_clock::now() + longest;
  while (!fs::exists(path) && std::chrono::system_clock::now() < end) {
    std::this_thread::sleep_for(100us);
  }
}

bool throws(const std::function<void()>& call) {
  return thrown<Error>(call) != "nothing was thrown";
}

/// Saves the time of the syncs.
const FileCallHook no_mishap{fs::current_path() / "io-test-", [](const FileCall&) { return 0; }};

/// Runs `work` with a hook on this rank's calls in a folder. Returns whether it threw.
bool throws_under(const FileCallHook& hook, const std::function<void()>& work) {
  set_file_call_hook(&hook);
  const bool threw = throws(work);
  set_file_call_hook(&no_mishap);
  return threw;
}

/// A folder for the saves, and one for files by which the ranks signal to each other.
struct Arena {
  explicit Arena(const std::string& name) : path(folder + name) {
    on_rank_0([&] { fs::create_directory(folder); });
    set_file_call_hook(&no_mishap);
  }
  ~Arena() { set_file_call_hook(nullptr); }

  std::string signal(const std::string& name) const {
    return scratch / (std::to_string(round) + "-" + name);
  }
  std::int64_t entries() const {
    return std::distance(fs::recursive_directory_iterator(folder), {});
  }

  const Scratch scratch;
  const WithSmallFolders small_folders;
  const std::string folder = scratch / "saves/", path;
  int round = 0;
};

enum class Mishap { delay, failure, death };

/// Saves version 2 over version 1, while the victim's call number `step` meets the mishap. Returns
/// how many ranks threw, or -1 if there is no such call.
int save_with_mishap(const Arena& arena, Mishap mishap, bool timeout, int victim, int step) {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const std::string stalled = arena.signal("stalled");
  const bool is_victim = world_rank() == victim;
  int calls = 0;
  const auto before = [&](const FileCall&) {
    if (!is_victim || ++calls < step) return 0;
    if (calls == step && mishap != Mishap::failure && timeout) {
      touch(stalled);
      for (int rank = 0; rank < world_size(); ++rank) {
        if (rank != victim) wait_for_file(arena.signal("left-" + std::to_string(rank)));
      }
    }
    if (calls == step && mishap == Mishap::delay && !timeout) std::this_thread::sleep_for(2ms);
    // No call of a dead rank has any effect. Without a timeout its peers are told, as by a
    // launcher.
    return mishap == Mishap::death || (mishap == Mishap::failure && calls == step) ? EIO : 0;
  };
  if (!is_victim) hurry_signal = stalled.c_str();
  const bool threw =
      throws_under({arena.folder, before}, [&] { save_version(arena.path, mesh, 2); });
  hurry_signal = nullptr;
  touch(arena.signal("left-" + std::to_string(world_rank())));
  const auto throwers = static_cast<int>(sum_over_world(threw));
  return sum_over_world(calls >= step) > 0 ? throwers : -1;
}

/// The old data or the new is always there, whole, and the next save leaves nothing else.
void sweep(Mishap mishap) {
  const bool timeout = GENERATE(false, true);
  const WithSettings settings(
      {.shared_memory = SharedMemory::off, .timeout_seconds = timeout ? 100.0 : 0});
  const Mesh self(MPI_COMM_SELF, "1");
  for (const std::string& name : formats()) {
    Arena arena(name);
    on_rank_0([&] { save_version(arena.path, self, 1); });
    const std::int64_t tidy = arena.entries();
    std::map<double, int> outcomes;
    for (int victim = 0; victim < world_size(); ++victim) {
      for (int step = 1;; ++step, ++arena.round) {
        CAPTURE(mishap, timeout, name, victim, step);
        // So that every rank has an old file to remove.
        if (name == "folder") save_version(arena.path, Mesh(MPI_COMM_WORLD, "-1"), 1);
        const int throwers = save_with_mishap(arena, mishap, timeout, victim, step);
        if (!timeout || mishap == Mishap::failure) {
          REQUIRE((throwers <= 0 || (throwers == world_size() && mishap != Mishap::delay)));
        } else if (throwers >= 0) {
          REQUIRE(throwers >= world_size() - 1);
        }
        on_rank_0([&] {
          const std::set<double> versions = versions_in(arena.path, self);
          REQUIRE((versions == std::set{2.0} || (throwers > 0 && versions == std::set{1.0})));
          ++outcomes[*versions.begin()];
          save_version(arena.path, self, 1);
          REQUIRE(arena.entries() == tidy);
        });
        if (throwers >= 0) continue;
        REQUIRE(step > 3);
        ++arena.round;
        break;
      }
    }
    if (world_rank() == 0 && (mishap != Mishap::delay || timeout)) {
      CAPTURE(mishap, timeout, name);
      CHECK(outcomes[1] > 10);
      CHECK(outcomes[2] > world_size());
    }
  }
}

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const auto real =
      reinterpret_cast<int (*)(clockid_t, timespec*)>(dlsym(RTLD_NEXT, "clock_gettime"));
  const int result = real(clock, time);
  if (clock != CLOCK_MONOTONIC) return result;
  if (hurry_signal != nullptr && access(hurry_signal, F_OK) == 0) ++seconds_skipped;
  time->tv_sec += seconds_skipped;
  return result;
}

// Timeouts go by MPI's clock, which need not be the monotonic one.
extern "C" double MPI_Wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Each timeout uses up communicators, of which MPICH has 2048, so these two run as jobs of their
// own.
TEST_CASE("a save outlives a delay in any file call", "[delay]") { sweep(Mishap::delay); }
TEST_CASE("a save outlives the death of a rank in any file call", "[death]") {
  sweep(Mishap::death);
}

TEST_CASE("a save outlives the failure of any file call") { sweep(Mishap::failure); }

TEST_CASE("two saves to one path never mix or drop each other's names, with locks or without") {
  const bool locks = GENERATE(true, false), same_names = GENERATE(true, false);
  const Mesh self(MPI_COMM_SELF, "1");
  const int rank = world_rank();
  for (const std::string& name : formats()) {
    if (!same_names && name == "a.npy") continue;
    Arena arena(name);
    // Rank 1 saves while rank 0 stands before one of its calls.
    for (int step = 1, calls = 1; step <= calls + 1; calls = int(sum_over_world(calls)), ++step) {
      CAPTURE(locks, same_names, name, step);
      ++arena.round;
      on_rank_0([&] {
        fs::remove_all(arena.folder);
        fs::create_directory(arena.folder);
        if (same_names) save_version(arena.path, self, 9);
      });
      calls = 0;
      const auto before = [&](const FileCall& call) {
        if (rank == 0 && ++calls == step) {
          touch(arena.signal("stalled"));
          wait_for_file(arena.signal("left"), locks ? 10ms : 60s);
        }
        return !locks && call.name == "flock" ? ENOSYS : 0;
      };
      if (rank == 1) wait_for_file(arena.signal("stalled"));
      const bool saved =
          rank < 2 && !throws_under({arena.folder, before}, [&] {
            save_version(arena.path, self, rank, same_names ? "" : std::to_string(rank));
          });
      if (rank < 2) touch(arena.signal(rank == 0 ? "stalled" : "left"));
      const std::int64_t saves = sum_over_world(saved);
      REQUIRE((saves == 1 || (saves == 2 && same_names)));
      if (locks && same_names && name != "folder") REQUIRE(saves == 2);
      const std::set<double> versions = versions_in(arena.path, self);
      REQUIRE(versions.size() == 1);
      REQUIRE(sum_over_world(saved && *versions.begin() == rank) == 1);
    }
  }
}

TEST_CASE("a load is of one save, wherever later saves come between the ranks' calls") {
  const int saves = GENERATE(1, 2), saver = world_size() - 1;
  const Mesh self(MPI_COMM_SELF, "1"), readers(MPI_COMM_WORLD, "2", {0, 1});
  REQUIRE(saver >= 2);
  for (const std::string& name : formats()) {
    Arena arena(name);
    int version = 0, refusals = 0;
    if (world_rank() == saver) save_version(arena.path, self, version);
    for (const int victim : {0, 1}) {
      for (int step = 1, calls = 1; step <= calls + 1; calls = int(sum_over_world(calls)), ++step) {
        CAPTURE(saves, name, victim, step);
        ++arena.round;
        calls = 0;
        sum_over_world(0);
        const auto before = [&](const FileCall&) {
          if (world_rank() != victim || ++calls != step) return 0;
          touch(arena.signal("stalled"));
          wait_for_file(arena.signal("left"));
          return 0;
        };
        std::set<double> seen;
        bool threw = false;
        if (readers.contains_me()) {
          threw = throws_under({arena.folder, before},
                               [&] { seen = versions_in(arena.path, readers); });
          if (world_rank() == victim) touch(arena.signal("stalled"));
        } else if (world_rank() == saver) {
          wait_for_file(arena.signal("stalled"));
          for (int i = 0; i < saves; ++i) save_version(arena.path, self, ++version);
          touch(arena.signal("left"));
        }
        const std::int64_t throwers = sum_over_world(threw);
        REQUIRE((throwers == 0 || throwers == 2));
        refusals += throwers > 0;
        REQUIRE(seen.size() <= 1);
        const int mine = seen.empty() ? 0 : static_cast<int>(*seen.begin());
        REQUIRE(sum_over_world(world_rank() == 0 ? mine : -mine) == 0);
      }
    }
    CHECK(refusals > 0);
  }
}

TEST_CASE("on NFS, ranks lock the bytes that they write to a shared file") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  for (const std::string& name : formats()) {
    if (name == "folder") continue;
    const Arena arena(name);
    const AnyShardedView view = numbered(mesh, {100'003}, "S(0)");
    std::int64_t locked = 0;
    const auto before = [&](const FileCall& call) {
      if (call.name != "pwrite") return 0;
      // This kind of lock conflicts with the ordinary kind even within one process.
      struct flock held {};
      held.l_type = F_WRLCK;
      held.l_start = call.offset;
      held.l_len = call.bytes;
      fcntl(call.descriptor, F_OFD_GETLK, &held);
      if (held.l_type == F_WRLCK && held.l_start == call.offset) locked += held.l_len;
      return 0;
    };
    CHECK(!throws_under({arena.folder, before, true}, [&] { save(arena.path, view); }));
    CHECK(sum_over_world(locked) == 100'003 * 8);
    CHECK(misnumbered(load(arena.path, mesh, "R")) == 0);
  }
}

#include <cstdlib>
#include <ostraka/comm/mesh.hpp>
#include <ostraka/sharding/error.hpp>
#include <support/test.hpp>
#include <support/world.hpp>

using namespace ostraka;
using namespace ostraka::test;

namespace {

class WithVariable {
 public:
  WithVariable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  WithVariable(const WithVariable&) = delete;
  WithVariable& operator=(const WithVariable&) = delete;
  ~WithVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

Settings settings_with(const char* name, const char* value) {
  const WithVariable variable(name, value);
  return current_settings();
}

}  // namespace

TEST_CASE("settings are read as people type them") {
  for (const char* size : {"2097152", "2M", "2 MiB", "2mb", "2048k", "\"2M\"", "2.097152e6"}) {
    CHECK(settings_with("OSTRAKA_WORKSPACE", size).workspace_bytes == 2 << 20);
  }
  for (const char* time : {"90", "90s", "1.5min", " 90.0\r"}) {
    CHECK(settings_with("OSTRAKA_TIMEOUT", time).timeout_seconds == 90);
  }
  for (const char* yes : {"1", "ON", "true", "Yes"})
    CHECK(settings_with("OSTRAKA_CHECK", yes).check);
  CHECK(!settings_with("OSTRAKA_CHECK", "").check);
  CHECK(settings_with("OSTRAKA_SHARED_MEMORY", "0").shared_memory == SharedMemory::off);
  CHECK(settings_with("OSTRAKA_SHARED_MEMORY", "Streamed").shared_memory == SharedMemory::streamed);
  CHECK(settings_with("OSTRAKA_GPU_AWARE_MPI", "0").gpu_aware_mpi == false);
}

TEST_CASE("the cost model is read from the environment") {
  const auto model = [](const char* name, const char* value) {
    return settings_with(name, value).cost_model;
  };
  CHECK(model("OSTRAKA_LATENCY_WITHIN_NODE", "250ns").latency_within_node == Approx(0.25e-6));
  CHECK(model("OSTRAKA_LATENCY_BETWEEN_NODES", "1.5 µs").latency_between_nodes == Approx(1.5e-6));
  CHECK(model("OSTRAKA_BANDWIDTH_WITHIN_NODE", "2GiB/s").bandwidth_within_node == 2.0 * (1 << 30));
  CHECK(model("OSTRAKA_BANDWIDTH_BETWEEN_NODES", "12.5 GB/s").bandwidth_between_nodes == 12.5e9);
  CHECK(model("OSTRAKA_COPY_BANDWIDTH", "3e9").copy_bandwidth == 3e9);
  CHECK_THROWS_AS(model("OSTRAKA_COPY_BANDWIDTH", "0"), Error);
}

TEST_CASE("bad settings are refused by name") {
  for (const char* size : {"lots", "-1", "1,5M", "12Q", "1e30", "100"}) {
    CHECK_THAT(thrown<Error>([&] { settings_with("OSTRAKA_WORKSPACE", size); }),
               ContainsSubstring("OSTRAKA_WORKSPACE"));
  }
  CHECK_THROWS_AS(settings_with("OSTRAKA_SHARED_MEMORY", "fast"), ParseError);
  CHECK_THROWS_AS(configure({.timeout_seconds = -1}), Error);

  const WithVariable on_one_rank("OSTRAKA_TIMEOUT", world_rank() == 1 ? "soon" : "");
  CHECK_THAT(thrown<ParseError>([] { Mesh(MPI_COMM_WORLD, "4"); }), ContainsSubstring("on rank 1"));
}

TEST_CASE("ranks that ask for different settings agree on careful ones") {
  const WithSettings settings(
      {.workspace_bytes = world_rank() == 1 ? 1 << 20 : 2 << 20,
       .message_bytes = 1000 + world_rank(),
       .shared_memory = world_rank() == 2 ? SharedMemory::off : SharedMemory::cached,
       .check = world_rank() == 3});
  const Mesh mesh(MPI_COMM_WORLD, "4");
  CHECK(mesh.settings().workspace_bytes == 1 << 20);
  CHECK(mesh.settings().message_bytes == 1000);
  CHECK(mesh.settings().shared_memory == SharedMemory::off);
  CHECK(mesh.settings().check);
}

TEST_CASE("a context keeps its workspace while any rank has a mesh on it") {
  Mesh old(MPI_COMM_WORLD, "4");
  const std::int64_t before = old.settings().workspace_bytes;
  if (world_rank() != 2) old = {};
  const WithSettings settings({.workspace_bytes = 8192});
  CHECK(Mesh(MPI_COMM_WORLD, "4").settings().workspace_bytes == before);
  old = {};
  CHECK(Mesh(MPI_COMM_WORLD, "4").settings().workspace_bytes == 8192);
}

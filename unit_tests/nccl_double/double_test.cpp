// The double is as strict, and as slow to act, as what it stands for.
#include <array>
#include <support/test.hpp>
#include <support/world.hpp>

#include "fake_device.hpp"

using namespace ostraka::test;
using nccl_double::Device;

namespace {

bool is_in_progress(ncclComm_t comm) {
  ncclResult_t state = ncclSuccess;
  ncclCommGetAsyncError(comm, &state);
  return state == ncclInProgress;
}

ncclComm_t settled(ncclComm_t comm) {
  while (is_in_progress(comm)) continue;
  return comm;
}

/// It has connected all ranks in every way, so that later calls wait for no peer's host.
ncclComm_t start_nccl() {
  ncclUniqueId id{};
  ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t comm = nullptr;
  ncclConfig_t config{0};
  ncclCommInitRankConfig(&comm, world_size(), id, world_rank(), &config);
  std::array<int, 3> words{};
  settled(comm);
  ncclGroupStart();
  ncclAllReduce(words.data(), &words[1], 1, ncclInt32, ncclSum, comm, nullptr);
  ncclSend(words.data(), 1, ncclInt32, world_rank() ^ 1, comm, nullptr);
  ncclRecv(&words[2], 1, ncclInt32, world_rank() ^ 1, comm, nullptr);
  ncclGroupEnd();
  settled(comm);
  Device::instance().synchronize();
  return comm;
}

}  // namespace

TEST_CASE("what NCCL forbids hangs the double, with no error") {
  Device& device = Device::instance();
  device.reset();
  ncclComm_t comm = start_nccl();
  const int partner = world_rank() ^ 1;
  std::array<int, 8> input{};
  std::array<int, 8> output{};
  std::string expected;
  SECTION("sizes that do not match") {
    ncclGroupStart();
    ncclSend(input.data(), 2, ncclInt32, partner, comm, nullptr);
    ncclRecv(output.data(), 1, ncclInt32, partner, comm, nullptr);
    ncclGroupEnd();
    expected = "unmatched sizes";
  }
  SECTION("an order that differs between ranks") {
    if (world_rank() == 0) ncclAllGather(input.data(), output.data(), 2, ncclInt32, comm, nullptr);
    ncclAllReduce(input.data(), output.data(), 2, ncclInt32, ncclSum, settled(comm), nullptr);
    expected = "calls in different orders";
  }
  SECTION("dependent calls outside a group") {
    ncclSend(input.data(), 2, ncclInt32, partner, comm, nullptr);
    ncclRecv(output.data(), 2, ncclInt32, partner, settled(comm), nullptr);
  }
  settled(comm);
  MPI_Barrier(MPI_COMM_WORLD);
  device.patience_seconds = 0.5;
  device.synchronize();
  CHECK(device.hangs == 1);
  CHECK(device.misuse == expected);
  CHECK(device.error == ncclSuccess);
}

TEST_CASE("a stream runs in order, apart from the others, and not before the host waits") {
  Device& device = Device::instance();
  device.reset();
  ncclComm_t comm = start_nccl();
  const int one = 1;
  int total = 0, early = -1, late = -1, elsewhere = -1;
  FakeStream& stream = device.stream(nullptr);
  FakeStream& other = device.stream(&one);
  ncclAllReduce(&one, &total, 1, ncclInt32, ncclSum, comm, nullptr);
  CHECK(is_in_progress(comm));
  CHECK(ncclSend(&one, 1, ncclInt32, 0, comm, nullptr) == ncclInvalidUsage);
  device.enqueue(stream, {[&] { early = total; }});
  settled(comm);
  device.enqueue(stream, {[&] { late = total; }});
  device.enqueue(other, {[&] { elsewhere = total; }});
  CHECK(std::array{early, late, elsewhere} == std::array{-1, -1, -1});
  device.synchronize(&other);
  CHECK(std::array{early, late, elsewhere} == std::array{-1, -1, 0});
  device.synchronize(&stream);
  CHECK(std::array{early, late} == std::array{0, world_size()});
}

TEST_CASE("an abort blocks behind another communicator's stuck kernel, unless they are grouped") {
  Device& device = Device::instance();
  device.reset();
  const std::array comms{start_nccl(), start_nccl()};
  const bool grouped = GENERATE(false, true);
  if (world_rank() != 0) return;
  int word = 0;
  ncclAllReduce(&word, &word, 1, ncclInt32, ncclSum, comms[1], nullptr);
  settled(comms[1]);
  device.patience_seconds = 0.1;
  if (grouped) ncclGroupStart();
  for (ncclComm_t comm : comms) ncclCommAbort(comm);
  if (grouped) ncclGroupEnd();
  CHECK(device.hangs == (grouped ? 0 : 1));
}

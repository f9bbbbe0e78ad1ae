// Two pipeline stages. The first computes a batch while the one before is still on its way to the
// second, which wants it cut along another dim. Run it on an even number of ranks.
#include <array>
#include <iostream>
#include <ostraka/ostraka.hpp>

namespace {

using Activations = ostraka::ShardedView<float**>;

constexpr int batches = 6;
constexpr int64_t tokens = 128;
constexpr int64_t width = 96;

KOKKOS_FUNCTION float activation(int batch, int64_t token, int64_t feature) {
  return float((batch * tokens + token) * width + feature);
}

}  // namespace

int main(int argc, char** argv) {
  ostraka::ScopeGuard guard(argc, argv);
  const ostraka::Mesh mesh(MPI_COMM_WORLD, "pp=2,tp=-1");
  const ostraka::Mesh first = mesh.slice("pp", 0);
  const ostraka::Mesh second = mesh.slice("pp", 1);
  const Kokkos::DefaultExecutionSpace exec;

  // Every rank names both ends; outside a stage its piece is empty. A plan carries one request at
  // a time, so each of the two batches in flight has its own.
  struct Slot {
    Activations sent, received;
    ostraka::Redistribution move;
    ostraka::Request request;
  };
  std::array<Slot, 2> slots;
  for (Slot& slot : slots) {
    slot.sent = Activations("sent", first, {tokens, width}, "S(0)");
    slot.received = Activations("received", second, {tokens, width}, "S(1)");
    slot.move = ostraka::Redistribution(slot.sent, slot.received);
  }

  Kokkos::View<int> wrong("wrong");
  for (int batch = 0; batch <= batches; ++batch) {
    if (batch < batches) {
      Slot& slot = slots[batch % 2];
      ostraka::fill(
          exec, slot.sent, KOKKOS_LAMBDA(int64_t t, int64_t f) { return activation(batch, t, f); });
      slot.request = slot.move.start(exec, slot.sent, slot.received);
    }
    if (batch > 0) {
      Slot& slot = slots[(batch - 1) % 2];
      slot.request.wait(exec);
      ostraka::for_each(
          exec, slot.received, KOKKOS_LAMBDA(float x, int64_t t, int64_t f) {
            if (x != activation(batch - 1, t, f)) Kokkos::atomic_add(&wrong(), 1);
          });
    }
  }

  int wrong_on_host = 0;
  Kokkos::deep_copy(wrong_on_host, wrong);
  if (second.rank() == 0) {
    std::cout << "Stage 1 received " << batches << " batches; " << wrong_on_host
              << " elements on its first rank are wrong.\n";
  }
  return wrong_on_host == 0 ? 0 : 1;
}

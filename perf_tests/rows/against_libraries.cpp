// Moves that ScaLAPACK and FFTW offer.
#include "harness/report.hpp"
#include "harness/tensors.hpp"
#include "peers/peers.hpp"
#include "rows/rows.hpp"

namespace bench {
namespace {

constexpr int n = 4096;
constexpr Index half = n / 2;
constexpr Index piece_elements = n * half;

/// Gives the row-major number of the element at a position in this rank's memory.
using Numbering = Index (*)(Index position, int rank);

struct LibraryWorkload {
  MoveForm form;
  Numbering input, output;
  std::string peer;
  std::function<void(Race&, const Check&, const Ends&)> add_peer;
  double speed_over_peer;
};

Check check_of(const LibraryWorkload& workload, const Ends& ends) {
  const int rank = world_rank();
  double *input = ends.input(), *output = ends.output();
  return {[=, number = workload.input] {
            for (Index i = 0; i < piece_elements; ++i) input[i] = double(number(i, rank));
            std::fill_n(output, piece_elements, -1.0);
          },
          [=, number = workload.output] {
            for (Index i = 0; i < piece_elements; ++i) {
              if (output[i] != double(number(i, rank))) return false;
            }
            return true;
          }};
}

void run_against_library(const std::string& row, const Meshes& meshes,
                         const LibraryWorkload& workload) {
  const Ends ordinary = allocate(meshes.node, workload.form);
  const Ends shared = allocate(meshes.node, workload.form, true);
  const Check check = check_of(workload, ordinary), shared_check = check_of(workload, shared);

  Race race;
  add_persistent(race, "ostraka-ordinary", check, ordinary);
  add_persistent(race, "ostraka-node-shared", shared_check, shared);
  add_persistent(race, "ostraka-mpi-only", check, ordinary.on(meshes.mpi_only));
  workload.add_peer(race, check, ordinary);
  add_copy_floor(race, ordinary.output(), piece_elements);
  check.prepare();
  shared_check.prepare();
  race.run();

  const Timing peer = race.best(workload.peer);
  judge(row, race.best("ostraka-ordinary"), peer, faster(workload.speed_over_peer));
  judge(row, race.best("ostraka-node-shared"), peer, {Target::Kind::none});
  judge(row, race.best("ostraka-mpi-only"), peer, {Target::Kind::none});
  print_peers(row, race);
}

Index dealt_index(Index local, Index block, int rank) {
  return (local / block * 2 + rank) * block + local % block;
}

void run_cyclic(const std::string& row, const Meshes& meshes) {
  run_against_library(
      row, meshes,
      {.form = {{n, n}, "BC(0,32)", "BC(1,128)"},
       .input = [](Index i, int rank) { return dealt_index(i / n, 32, rank) * n + i % n; },
       .output = [](Index i, int rank) { return i / half * n + dealt_index(i % half, 128, rank); },
       .peer = "pdgemr2d",
       .add_peer =
           [](Race& race, const Check& check, const Ends& ends) {
             add_scalapack(race, check, n, 32, 128, ends.input(), ends.output());
           },
       .speed_over_peer = 4});
}

void run_transpose(const std::string& row, const Meshes& meshes) {
  run_against_library(
      row, meshes,
      {.form = {{n, n}, "S(0)", "S(1)", true},
       .input = [](Index i, int rank) { return rank * piece_elements + i; },
       .output = [](Index i, int rank) { return i % n * n + rank * half + i / n; },
       .peer = "fftw",
       .add_peer = [](Race& race, const Check& check,
                      const Ends& ends) { add_fftw(race, check, n, ends.input(), ends.output()); },
       .speed_over_peer = 2.5});
}

}  // namespace

std::vector<Row> library_rows() { return {{"cyclic", run_cyclic}, {"transpose", run_transpose}}; }

}  // namespace bench

#include "peers/halo_peers.hpp"

#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace bench {
namespace {

/// What one message is sent from, or received into.
struct HaloBuffer {
  double* data;
  int count;
  MPI_Datatype type = MPI_DOUBLE;
};

/// Persistent requests. Send i meets the other rank's receive i.
class HaloRequests {
 public:
  HaloRequests(const std::vector<HaloBuffer>& sends, const std::vector<HaloBuffer>& receives) {
    const int peer = 1 - world_rank();
    for (int i = 0; i < std::ssize(receives); ++i) {
      const auto [data, count, type] = receives[i];
      MPI_Recv_init(data, count, type, peer, i, MPI_COMM_WORLD, &requests_.emplace_back());
    }
    for (int i = 0; i < std::ssize(sends); ++i) {
      const auto [data, count, type] = sends[i];
      MPI_Send_init(data, count, type, peer, i, MPI_COMM_WORLD, &requests_.emplace_back());
    }
  }
  HaloRequests(const HaloRequests&) = delete;
  HaloRequests& operator=(const HaloRequests&) = delete;
  ~HaloRequests() {
    for (MPI_Request& request : requests_) MPI_Request_free(&request);
  }

  void run() {
    MPI_Startall(static_cast<int>(requests_.size()), requests_.data());
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }

 private:
  std::vector<MPI_Request> requests_;
};

/// Where the two faces that are sent start along the cut, and the ghost cells that they fill.
std::array<int, 2> sent_faces(const HaloProblem& halo) { return {halo.width, halo.own(halo.cut)}; }
std::array<int, 2> ghost_faces(const HaloProblem& halo) {
  return {halo.width + halo.own(halo.cut), 0};
}

/// Copies both faces in one pass, since those of the fastest dim share cache lines.
template <int Width, bool Packs>
void copy_faces(const HaloProblem& halo, double* cells, double* buffer) {
  const auto copy = [](double* cell, double* packed, std::size_t count) {
    std::memcpy(Packs ? packed : cell, Packs ? cell : packed, count * sizeof(double));
  };
  const std::array<int, 2> faces = Packs ? sent_faces(halo) : ghost_faces(halo);
  const std::ptrdiff_t n = halo.extent, row = halo.ghosted(2), plane = row * halo.ghosted(1);
  constexpr std::ptrdiff_t rows_ahead = 48;
  double* const second = buffer + Width * n * n;
  for (std::ptrdiff_t i = 0; i < (halo.cut == 0 ? Width : n); ++i) {
    for (std::ptrdiff_t j = 0; j < n && halo.cut == 0; ++j) {
      double* const line = cells + i * plane + (j + Width) * row + Width;
      copy(line + faces[0] * plane, buffer + (i * n + j) * n, n);
      copy(line + faces[1] * plane, second + (i * n + j) * n, n);
    }
    for (std::ptrdiff_t j = 0; j < n && halo.cut == 2; ++j) {
      double* const line = cells + (i + Width) * plane + (j + Width) * row;
      for (const int face : faces) __builtin_prefetch(line + rows_ahead * row + face);
      copy(line + faces[0], buffer + (i * n + j) * Width, Width);
      copy(line + faces[1], second + (i * n + j) * Width, Width);
    }
  }
}

template <int Width>
void add_packed_halo(Race& race, const Check& check, const HaloProblem& halo, double* cells) {
  const int face = Width * halo.extent * halo.extent;
  const auto memory = std::make_shared<std::vector<double>>(4 * face);
  double* const out = memory->data();
  double* const in = out + 2 * face;
  const auto add = [&](const std::string& name, const std::vector<HaloBuffer>& sends,
                       const std::vector<HaloBuffer>& receives) {
    race.add(name, check,
             [=, kept = memory, requests = std::make_shared<HaloRequests>(sends, receives)] {
               copy_faces<Width, true>(halo, cells, out);
               requests->run();
               copy_faces<Width, false>(halo, cells, in);
             });
  };
  add("mpi-packed", {{out, face}, {out + face, face}}, {{in, face}, {in + face, face}});
  add("mpi-packed-one-message", {{out, 2 * face}}, {{in, 2 * face}});
}

HaloBuffer subarray_face(const HaloProblem& halo, double* cells, int first) {
  const std::array sizes{halo.ghosted(0), halo.ghosted(1), halo.ghosted(2)};
  std::array face{halo.extent, halo.extent, halo.extent};
  std::array starts{halo.width, halo.width, halo.width};
  face[halo.cut] = halo.width;
  starts[halo.cut] = first;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(3, sizes.data(), face.data(), starts.data(), MPI_ORDER_C, MPI_DOUBLE,
                           &type);
  MPI_Type_commit(&type);
  return {cells, 1, type};
}

HaloBuffer whole_planes(const HaloProblem& halo, double* cells, int first) {
  const int plane = halo.ghosted(1) * halo.ghosted(2);
  return {cells + std::ptrdiff_t{first} * plane, halo.width * plane};
}

}  // namespace

void add_halo_peers(Race& race, const Check& check, const HaloProblem& halo, double* cells) {
  if (halo.width > 2) throw std::logic_error("the packing loops are compiled for widths 1 and 2");
  (halo.width == 1 ? add_packed_halo<1> : add_packed_halo<2>)(race, check, halo, cells);
  const auto add_in_place = [&](const std::string& name, const auto& face) {
    const auto both = [&](const std::array<int, 2>& firsts) {
      return std::vector{face(halo, cells, firsts[0]), face(halo, cells, firsts[1])};
    };
    const auto requests =
        std::make_shared<HaloRequests>(both(sent_faces(halo)), both(ghost_faces(halo)));
    race.add(name, check, [requests] { requests->run(); });
  };
  add_in_place("mpi-subarrays", subarray_face);
  if (halo.cut == 0) add_in_place("whole-planes", whole_planes);
}

}  // namespace bench

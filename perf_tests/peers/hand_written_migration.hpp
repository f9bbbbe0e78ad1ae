// What a particle code writes: count, pack, `MPI_Alltoallv`, and all rows to new arrays, by source.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace bench {

struct Particle {
  friend bool operator==(const Particle&, const Particle&) = default;

  double position[3];
  double velocity[3];
  std::int64_t id;
};

/// It keeps its buffers, and copies the rows that stay only once.
class HandWrittenMigration {
 public:
  HandWrittenMigration() {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &me_);
    for (std::vector<int>* list : {&sent_, &sent_from_, &received_, &received_at_})
      list->resize(ranks);
    next_.resize(ranks);
    MPI_Type_contiguous(sizeof(Particle), MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
  }

  /// Returns how many arrive.
  int operator()(const int* owners, int count, const Particle* from, Particle* to) {
    std::ranges::fill(sent_, 0);
    int staying = 0;
    for (int i = 0; i < count; ++i) owners[i] == me_ ? ++staying : ++sent_[owners[i]];
    MPI_Alltoall(sent_.data(), 1, MPI_INT, received_.data(), 1, MPI_INT, MPI_COMM_WORLD);
    received_[me_] = staying;
    std::exclusive_scan(sent_.begin(), sent_.end(), sent_from_.begin(), 0);
    std::exclusive_scan(received_.begin(), received_.end(), received_at_.begin(), 0);
    const int total = received_at_.back() + received_.back();
    received_[me_] = 0;

    if (std::ssize(leaving_) < count - staying) leaving_.resize(count - staying);
    for (std::size_t rank = 0; rank < next_.size(); ++rank)
      next_[rank] = leaving_.data() + sent_from_[rank];
    next_[me_] = to + received_at_[me_];
    for (int i = 0; i < count; ++i) *next_[owners[i]]++ = from[i];
    MPI_Alltoallv(leaving_.data(), sent_.data(), sent_from_.data(), type_, to, received_.data(),
                  received_at_.data(), type_, MPI_COMM_WORLD);
    return total;
  }

 private:
  int me_ = 0;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  std::vector<int> sent_, sent_from_, received_, received_at_;
  std::vector<Particle*> next_;
  std::vector<Particle> leaving_;
};

}  // namespace bench

#include "peers/token_peers.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ostraka/ops/einsum.hpp>
#include <ostraka/view/redistribution.hpp>
#include <ostraka/view/wrap.hpp>

namespace bench {
namespace {

class HandWrittenRouting {
 public:
  HandWrittenRouting(const TokenBatch& batch, int ranks)
      : batch_(batch),
        share_(batch.experts / ranks),
        width_(batch.tokens.extent_int(1)),
        counts_(batch.experts),
        heard_(batch.experts),
        next_(batch.experts),
        places_(batch.choices.size()),
        sent_(places_.size() * width_),
        rows_(sent_.size() * ranks),
        out_(ranks),
        out_at_(ranks),
        in_(ranks),
        in_at_(ranks) {}

  void operator()() {
    const int k = batch_.choices.extent_int(1), choices = static_cast<int>(places_.size());
    const int* const experts = batch_.choices.data();
    std::fill(counts_.begin(), counts_.end(), 0);
    for (int c = 0; c < choices; ++c) ++counts_[experts[c]];
    MPI_Alltoall(counts_.data(), share_, MPI_INT, heard_.data(), share_, MPI_INT, MPI_COMM_WORLD);
    sum_by_rank(counts_, out_, out_at_);
    sum_by_rank(heard_, in_, in_at_);
    std::exclusive_scan(counts_.begin(), counts_.end(), next_.begin(), 0);
    for (int c = 0; c < choices; ++c) {
      places_[c] = next_[experts[c]]++ * std::int64_t{width_};
      std::memcpy(&sent_[places_[c]], &batch_.tokens(c / k, 0), width_ * sizeof(float));
    }
    MPI_Alltoallv(sent_.data(), out_.data(), out_at_.data(), MPI_FLOAT, rows_.data(), in_.data(),
                  in_at_.data(), MPI_FLOAT, MPI_COMM_WORLD);
    MPI_Alltoallv(rows_.data(), in_.data(), in_at_.data(), MPI_FLOAT, sent_.data(), out_.data(),
                  out_at_.data(), MPI_FLOAT, MPI_COMM_WORLD);
    for (int c = 0; c < choices; ++c) {
      float* __restrict const sum = &batch_.result(c / k, 0);
      const float* __restrict const row = &sent_[places_[c]];
      const float weight = batch_.weights.data()[c];
      if (c % k == 0) {
        for (int m = 0; m < width_; ++m) sum[m] = weight * row[m];
      } else {
        for (int m = 0; m < width_; ++m) sum[m] += weight * row[m];
      }
    }
  }

 private:
  void sum_by_rank(const std::vector<int>& counts, std::vector<int>& sizes,
                   std::vector<int>& starts) const {
    auto first = counts.begin();
    for (int& size : sizes) {
      size = width_ * std::accumulate(first, first + share_, 0);
      first += share_;
    }
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
  }

  TokenBatch batch_;
  int share_, width_;
  std::vector<int> counts_, heard_, next_;
  std::vector<std::int64_t> places_;
  std::vector<float> sent_, rows_;
  std::vector<int> out_, out_at_, in_, in_at_;
};

}  // namespace

void add_hand_written_routing(Race& race, const Check& check, const TokenBatch& batch) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  race.add("mpi-alltoallv", check, HandWrittenRouting(batch, ranks));
}

void add_dense_routing(Race& race, const Check& check, const ostraka::Mesh& mesh,
                       const TokenBatch& batch) {
  const std::int64_t ranks = mesh.size(), experts = batch.experts;
  const std::int64_t tokens = batch.tokens.extent(0), width = batch.tokens.extent(1);
  std::vector<int> seated(experts), seats;
  for (std::size_t c = 0; c < batch.choices.size(); ++c) {
    seats.push_back(seated[batch.choices.data()[c]]++);
  }
  int capacity = *std::max_element(seated.begin(), seated.end());
  MPI_Allreduce(MPI_IN_PLACE, &capacity, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);

  using Four = ostraka::ShardedView<float****, Kokkos::LayoutRight, Kokkos::HostSpace>;
  const Four mask("mask", mesh, {ranks, tokens, experts, capacity}, "S(0)");
  const Four gates("gates", mesh, {ranks, tokens, experts, capacity}, "S(0)");
  const Four at_source("at source", mesh, {ranks, experts, capacity, width}, "S(0)");
  const Four at_expert("at expert", mesh, {ranks, experts, capacity, width}, "S(1)");
  for (std::size_t c = 0; c < seats.size(); ++c) {
    const std::size_t token = c / batch.choices.extent(1);
    mask.local()(0, token, batch.choices.data()[c], seats[c]) = 1;
    gates.local()(0, token, batch.choices.data()[c], seats[c]) = batch.weights.data()[c];
  }
  const auto sharded = [&](const TokenBatch::Matrix<float>& mine) {
    using Three = Kokkos::View<float***, Kokkos::LayoutRight, Kokkos::HostSpace>;
    return ostraka::wrap(Three(mine.data(), 1, tokens, width), mesh, "S(0)",
                         {ranks, tokens, width});
  };
  const auto x = sharded(batch.tokens), y = sharded(batch.result);
  const ostraka::Einsum fill("gsec,gsm->gecm", mask, x, into(at_source));
  const ostraka::Einsum sum("gsec,gecm->gsm", gates, at_source, into(y));
  const ostraka::Redistribution forth(at_source, at_expert), back(at_expert, at_source);
  race.add("dense-einsum", check, [=, exec = Kokkos::DefaultHostExecutionSpace()] {
    fill(exec, mask, x, into(at_source));
    forth(exec, at_source, at_expert);
    back(exec, at_expert, at_source);
    sum(exec, gates, at_source, into(y));
  });
}

}  // namespace bench

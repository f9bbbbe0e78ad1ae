#include <algorithm>
#include <ostraka/plan/detail/rank_list.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <ostraka/sharding/error.hpp>
#include <string>
#include <utility>

namespace ostraka::detail {

struct RankList::Table {
  std::vector<int> ranks;
  std::vector<std::pair<int, int>> positions;  ///< (rank, position), sorted.
  std::uint64_t hash = 0;
};

RankList::RankList(std::vector<int> comm_ranks) : size_(static_cast<int>(comm_ranks.size())) {
  if (comm_ranks.empty()) return;
  const auto [lowest, highest] = std::minmax_element(comm_ranks.begin(), comm_ranks.end());
  first_ = *lowest;
  last_ = *highest;
  if (first_ < 0) {
    throw ShardingError("A rank list holds " + std::to_string(first_) + "; ranks count from 0.");
  }
  const auto breaks = [](int rank, int next) { return next - rank != 1; };
  if (std::adjacent_find(comm_ranks.begin(), comm_ranks.end(), breaks) == comm_ranks.end()) return;

  auto table = std::make_shared<Table>();
  table->positions.reserve(size_);
  for (int position = 0; position < size_; ++position) {
    table->positions.emplace_back(comm_ranks[position], position);
    table->hash = hash_in(table->hash, comm_ranks[position]);
  }
  std::sort(table->positions.begin(), table->positions.end());
  const auto twice = std::adjacent_find(table->positions.begin(), table->positions.end(),
                                        [](auto a, auto b) { return a.first == b.first; });
  if (twice != table->positions.end()) {
    throw ShardingError("A rank list holds " + std::to_string(twice->first) +
                        " twice; list each rank once.");
  }
  table->ranks = std::move(comm_ranks);
  table_ = std::move(table);
}

RankList RankList::identity(int size) {
  RankList list;
  list.size_ = size;
  list.last_ = size - 1;
  return list;
}

int RankList::listed_rank(int position) const { return table_->ranks[position]; }

int RankList::listed_position(int comm_rank) const {
  const auto entry =
      std::lower_bound(table_->positions.begin(), table_->positions.end(), std::pair(comm_rank, 0));
  return entry->first == comm_rank ? entry->second : -1;
}

std::uint64_t RankList::hash() const {
  return hash_in(hash_in(table_ ? table_->hash : 0, first_), size_);
}

bool RankList::equals(const RankList& other) const {
  if (table_ == other.table_) return first_ == other.first_ && size_ == other.size_;
  return table_ && other.table_ && table_->hash == other.table_->hash &&
         table_->ranks == other.table_->ranks;
}

}  // namespace ostraka::detail

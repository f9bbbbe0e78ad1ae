#include "view/rows/row_exchange.hpp"

#include "array_codec.hpp"
#include "comm/streams.hpp"

namespace ostraka::detail {

/// Lists each destination with its first place in the order, after the number of those. The rows
/// that are left out, or else the end, make one more, which the first such row follows.
struct ListDestinations {
  KOKKOS_FUNCTION std::int32_t key_at(std::int64_t place) const {
    return place < rows ? keys[order[place]] : left_out;
  }
  KOKKOS_FUNCTION std::uint64_t amount(std::int64_t place) const {
    return place == 0 || key_at(place) != key_at(place - 1);
  }
  KOKKOS_FUNCTION void write(std::int64_t place, std::uint64_t before, std::uint64_t own) const {
    if (own == 0) return;
    runs[2 * before + 1] = key_at(place);
    runs[2 * before + 2] = std::int32_t(place);
    if (key_at(place) != left_out) return;
    runs[0] = std::int32_t(before);
    runs[2 * before + 3] = place < rows ? order[place] : -1;
  }

  /// The same for one thread, which need not look at every row.
  void by_bisection() const {
    for (std::int64_t place = 0, before = 0;; ++before) {
      write(place, before, 1);
      const std::int32_t key = key_at(place);
      if (key == left_out) return;
      const auto has_key = [&](std::int32_t row) { return keys[row] == key; };
      place = std::partition_point(order + place, order + rows, has_key) - order;
    }
  }

  const std::int32_t *keys, *order;
  std::int64_t rows;
  std::int32_t left_out;
  std::int32_t* runs;
};

class RowExchange::Mover final : public RowMover {
 public:
  Mover(const RowGroup& group, const std::string& operation, const Options& options)
      : RowMover(group, options), name_(operation + " on mesh " + to_string(group.mesh)) {}

  void run(const Execution& exec, const Routing& routing, bool outward,
           std::span<const RowArray> from, std::span<const RowArray> to) {
    std::int64_t row_bytes = 0;
    for (const RowArray& array : from) row_bytes += array.row_bytes();
    const bool fits = row_bytes <= largest_item(group());
    if (!fits && from.size() > 1) {
      for (std::size_t k = 0; k < from.size(); ++k)
        run(exec, routing, outward, from.subspan(k, 1), to.subspan(k, 1));
      return;
    }
    if (!fits && from[0].element_bytes > largest_item(group())) {
      throw ShardingError(name_ + ": elements of " + std::to_string(from[0].element_bytes) +
                          " bytes do not fit the workspace; raise OSTRAKA_WORKSPACE");
    }
    prepare(exec, routing, outward);
    codec_.bind(exec, on_device(), {&routing, outward, from, to, fits});
    launch(CallScope::current() + routing.serial + std::uint64_t(row_bytes), false);
    complete(exec);
  }

 private:
  RowCodec& codec() override { return codec_; }
  std::string describe() const override { return name_; }
  bool races_with(const Footprint& /*elements*/, Access /*access*/) const override { return false; }

  std::string name_;
  ArrayCodec codec_;
};

RowExchange::RowExchange(const RowGroup& group, const std::string& operation, bool on_device,
                         bool prepared)
    : group_(group),
      operation_(operation),
      on_device_(on_device),
      router_(group, operation, operation, prepared ? SparseExchange::longest_forwarded : 0),
      numbering_(on_device),
      keys_(scratch_for_kernels(on_device)),
      order_(scratch_for_kernels(on_device)),
      next_order_(scratch_for_kernels(on_device)),
      runs_(scratch_for_both(on_device)),
      mover_(std::make_shared<Mover>(group, operation,
                                     RowMover::Options{on_device, 1, prepared ? 1 << 20 : 0})) {
  const int peers = prepared ? std::min(group.size(), ChangingPeers::largest_prepared_group) : 1;
  for (std::vector<int>* positions : {&routing_.destinations, &routing_.sources})
    positions->reserve(peers);
  for (Shares* shares : {&routing_.sent, &routing_.arrived}) shares->reserve(peers);
  connect(-1, -1);
}

void RowExchange::reserve(std::int64_t rows) {
  numbering_.reserve(rows);
  keys_.reserve<std::int32_t>(rows);
  next_order_.reserve<std::int32_t>(rows);
  if (!order_.buffer()) order_.reserve<std::int32_t>(rows);
  runs_.reserve<std::int32_t>(2 * std::min<std::int64_t>(rows, group_.size()) + 4);
}

void RowExchange::route(const Execution& exec, std::int64_t rows,
                        const std::function<void(std::int32_t*)>& find,
                        const std::function<void()>& check) {
  if (on_device_) wait_for_stream_transfers();
  std::span<const std::int32_t> runs;
  routing_.serial = router_.route([&](SparseExchange& exchange) {
    if (rows > most_rows) {
      throw ShardingError(operation_ + ": this rank has " + std::to_string(rows) +
                          " rows to route, which are 2^31 or more; route fewer at once");
    }
    reserve(rows);
    const Launcher launcher(exec, on_device_);
    auto *const keys = keys_.reserve<std::int32_t>(0), *const order =
                                                           next_order_.reserve<std::int32_t>(0);
    auto* const listed = runs_.reserve<std::int32_t>(0);
    find(keys);
    numbering_.sort(launcher, keys, rows, group_.size() + 1, order, group_.me);
    const ListDestinations list{keys, order, rows, group_.size(), listed};
    if (on_device_) {
      numbering_.scan(launcher, rows + 1, list);
      fence(launcher.device());
    } else {
      list.by_bisection();
    }
    first_left_out_ = listed[2 * listed[0] + 3];
    check();

    runs = {listed + 1, std::size_t(2 * listed[0] + 2)};
    for (std::size_t at = 0; at + 2 < runs.size(); at += 2)
      exchange.add(runs[at], sizeof(std::int32_t));
    auto* const counts = reinterpret_cast<std::int32_t*>(exchange.room());
    for (std::size_t at = 0; at + 2 < runs.size(); at += 2)
      counts[at / 2] = runs[at + 3] - runs[at + 1];
  });
  std::swap(order_, next_order_);
  routing_.order = order_.reserve<std::int32_t>(0);
  list_peers(runs);
}

void RowExchange::agree(const std::function<void()>& check) {
  router_.route([&](SparseExchange& /*exchange*/) { check(); });
}

namespace {

/// Lists `peer(k)`, a position and its rows, for each k below `count`. Returns this rank's number.
template <class Peer>
int list_with_own(std::vector<int>& positions, Shares& shares, int me, std::size_t count,
                  const Peer& peer) {
  positions.clear();
  shares.clear();
  int own = -1;
  for (std::size_t k = 0; k <= count; ++k) {
    const auto [position, rows] = k < count ? peer(k) : std::pair(max_ranks, 0);
    if (own < 0 && position >= me) {
      own = static_cast<int>(positions.size());
      if (position > me) {
        positions.push_back(me);
        shares.add(0);
      }
    }
    if (k == count) break;
    positions.push_back(position);
    shares.add(rows);
  }
  return own;
}

}  // namespace

void RowExchange::list_peers(std::span<const std::int32_t> runs) {
  routing_.own_destination = list_with_own(
      routing_.destinations, routing_.sent, group_.me, runs.size() / 2 - 1,
      [&](std::size_t k) { return std::pair(runs[2 * k], runs[2 * k + 3] - runs[2 * k + 1]); });
  const auto sources = router_.outcome().sources();
  const auto* const counts =
      reinterpret_cast<const std::int32_t*>(router_.outcome().received().data());
  routing_.own_source =
      list_with_own(routing_.sources, routing_.arrived, group_.me, sources.size(),
                    [&](std::size_t k) { return std::pair(sources[k].position, counts[k]); });
}

void RowExchange::connect(int destination, int source) {
  routing_.order = nullptr;
  routing_.own_destination =
      list_with_own(routing_.destinations, routing_.sent, group_.me, destination < 0 ? 0 : 1,
                    [&](std::size_t /*k*/) { return std::pair(destination, 1); });
  routing_.own_source =
      list_with_own(routing_.sources, routing_.arrived, group_.me, source < 0 ? 0 : 1,
                    [&](std::size_t /*k*/) { return std::pair(source, 1); });
}

void RowExchange::send(const Execution& exec, std::span<const RowArray> from,
                       std::span<const RowArray> to) {
  mover_->run(exec, routing_, true, from, to);
}

void RowExchange::send_back(const Execution& exec, const RowArray& from, const RowArray& to) {
  mover_->run(exec, routing_, false, {&from, 1}, {&to, 1});
}

}  // namespace ostraka::detail

#include <ostraka/view/migration.hpp>

#include "kernels/types/type_switch.hpp"
#include "view/engine/call.hpp"
#include "view/engine/footprint.hpp"
#include "view/lifetime.hpp"
#include "view/rows/row_exchange.hpp"

namespace ostraka {
namespace detail {

/// Copies the owners. A row whose owner is no position is left out.
template <class Owner>
struct ReadOwners {
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    const Owner position = owners[row * stride];
    destinations[row] = position < 0 || position >= ranks ? ranks : std::int32_t(position);
  }

  const Owner* owners;
  std::int64_t stride;
  std::int32_t ranks;
  std::int32_t* destinations;
};

namespace {

RowArray rows_of(const Piece& piece) {
  RowArray array{piece.data, piece.type.bytes, Spacing::even(piece.strides[0] * piece.type.bytes)};
  for (int dim = 1; dim < piece.dims; ++dim)
    array.columns.add(piece.extents[dim], piece.strides[dim] * piece.type.bytes);
  return array;
}

Footprint first_rows(Piece piece, std::int64_t rows) {
  piece.extents[0] = rows;
  return footprint_of(piece);
}

std::string describe_rows(const Piece& piece) {
  return to_string(piece.type) + " " + to_string(piece.shape());
}

}  // namespace
}  // namespace detail

struct Migration::State {
  void check_pair(const detail::Piece& source, const detail::Piece& target) const;

  Mesh mesh;
  std::unique_ptr<detail::RowExchange> exchanges[2]{};  ///< On the host, and on a device.
  std::vector<detail::RowArray> from{}, to{};

  // The last routing.
  detail::RowExchange* exchange = nullptr;
  Space space = Space::host;
  std::int64_t routed = 0;
};

void Migration::State::check_pair(const detail::Piece& source, const detail::Piece& target) const {
  const auto refuse = [&](const std::string& problem) {
    throw ShardingError("Migration from " + detail::describe_rows(source) + " to " +
                        detail::describe_rows(target) + ": " + problem);
  };
  if (source.type != target.type ||
      !std::ranges::equal(source.shape().subspan(1), target.shape().subspan(1))) {
    refuse("give both one element type, and the same extents after the first");
  }
  if (source.memory->space != space || target.memory->space != space)
    refuse("both must lie in the memory space of the owners");
  if (target.read_only) refuse("the target is a View of const");
  if (source.extents[0] < routed)
    refuse("owners were given for " + std::to_string(routed) + " rows");
  if (target.extents[0] < exchange->arrivals())
    refuse(std::to_string(exchange->arrivals()) + " rows arrive; make room for rows() of them");
}

Migration::Migration(const Mesh& mesh) : state_(std::make_shared<State>(State{mesh})) {
  detail::state_of(mesh);  // Throws for an empty one.
}

Migration::State& Migration::state() const {
  if (!state_) throw Error("this Migration is empty; assign it one that has a mesh first");
  return *state_;
}

std::int64_t Migration::rows() const {
  return state().exchange != nullptr ? state().exchange->arrivals() : 0;
}

void Migration::find_routes(const detail::Execution& exec, const Rows& given) const {
  using namespace detail;
  State& own = state();
  const Piece& owners = given.piece_;
  if (owners.dims != 1 || !is_among(owners.type, kinds::integers)) {
    throw ShardingError("Migration: the owners are " + describe_rows(owners) +
                        "; give one int32_t or int64_t for each row");
  }
  if (!own.mesh.contains_me()) return;
  require_kokkos();
  const ProfiledRegion region("ostraka::migration");
  collectively(own.mesh, Fingerprint() + "Migration::route", [&] {
    const bool on_device = takes_device_path(own.mesh, owners.memory->space);
    auto& exchange = own.exchanges[on_device ? 1 : 0];
    if (!exchange)
      exchange = std::make_unique<RowExchange>(RowGroup(own.mesh), "Migration", on_device, true);
    Pending::finish_before(exec.device, footprint_of(owners), Access::read);
    const auto find = [&](std::int32_t* destinations) {
      with_type_of<kinds::integers>(owners.type, [&]<class Owner>(TypeTag<Owner>) {
        Launcher(exec, on_device)
            .for_each("ostraka::owners", owners.extents[0], 8,
                      ReadOwners<Owner>{reinterpret_cast<const Owner*>(owners.data),
                                        owners.strides[0], own.mesh.size(), destinations});
      });
    };
    const auto check = [&] {
      const std::int32_t stray = exchange->first_left_out();
      if (stray < 0) return;
      throw ShardingError("Migration: the owner of row " + std::to_string(stray) + " at position " +
                          std::to_string(own.mesh.rank()) + " is none of mesh " +
                          to_string(own.mesh) + "; give one from 0 to " +
                          std::to_string(own.mesh.size() - 1));
    };
    exchange->route(exec, owners.extents[0], std::cref(find), std::cref(check));
    own.exchange = exchange.get();
    own.space = owners.memory->space;
    own.routed = owners.extents[0];
  });
}

void Migration::run(const detail::Execution& exec, const Arrays& sources,
                    const Arrays& targets) const {
  using namespace detail;
  State& own = state();
  if (!own.mesh.contains_me()) return;
  require_kokkos();
  const ProfiledRegion region("ostraka::migration");
  Fingerprint call = Fingerprint() + "Migration";
  for (const Rows& source : sources) {
    call = call + static_cast<std::uint64_t>(source.piece_.type.kind) +
           static_cast<std::uint64_t>(rows_of(source.piece_).row_bytes());
  }
  collectively(own.mesh, call, [&] {
    if (own.exchange == nullptr) throw Error("Migration: call route first");
    if (sources.size() != targets.size()) {
      throw ShardingError("Migration: there are " + std::to_string(sources.size()) +
                          " sources, but " + std::to_string(targets.size()) + " targets");
    }
    own.from.clear();
    own.to.clear();
    for (std::size_t k = 0; k < sources.size(); ++k)
      own.check_pair(sources[k].piece_, targets[k].piece_);
    for (std::size_t k = 0; k < sources.size(); ++k) {
      const Piece &source = sources[k].piece_, &target = targets[k].piece_;
      const Footprint written = first_rows(target, rows());
      for (std::size_t other = 0; other < sources.size(); ++other) {
        if (share_bytes(written, first_rows(sources[other].piece_, own.routed)) ||
            (other < k && share_bytes(written, first_rows(targets[other].piece_, rows())))) {
          throw ShardingError("Migration: target " + std::to_string(k) +
                              " overlaps another array; migrate into a second one, and swap them");
        }
      }
      Pending::finish_before(exec.device, footprint_of(source), Access::read);
      Pending::finish_before(exec.device, written, Access::write);
      if (rows_of(source).row_bytes() == 0) continue;
      own.from.push_back(rows_of(source));
      own.to.push_back(rows_of(target));
    }
    if (!own.from.empty()) own.exchange->send(exec, own.from, own.to);
  });
}

}  // namespace ostraka

// A folder that all ranks share, and tensors whose elements are their own row-major numbers.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <ostraka/view/redistribute.hpp>
#include <sstream>

#include "support/reference.hpp"
#include "support/world.hpp"

namespace ostraka::test {

namespace fs = std::filesystem;

/// Runs `work` on rank 0, after all ranks have come here and before any goes on.
inline void on_rank_0(const std::function<void()>& work) {
  sum_over_world(0);
  if (world_rank() == 0) work();
  sum_over_world(0);
}

class Scratch {
 public:
  Scratch() {
    on_rank_0([&] { fs::create_directory(folder_); });
  }
  ~Scratch() {
    if (std::uncaught_exceptions() == 0) sum_over_world(0);
    if (world_rank() == 0) fs::remove_all(folder_);
  }

  std::string operator/(const std::string& name) const { return folder_ / name; }

 private:
  static inline int made_ = 0;
  // Not the system's temporary folder, which the nodes of a cluster do not share.
  fs::path folder_ =
      fs::absolute("io-test-" + std::to_string(sum_over_world(world_rank() == 0 ? getpid() : 0)) +
                   "-" + std::to_string(made_++));
};

inline std::string contents_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline std::vector<std::string> files_in(const std::string& folder, const char* ending = "") {
  std::vector<std::string> paths;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().native().ends_with(ending)) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

inline AnyShardedView doubles_on_host(const Mesh& mesh, const Sharding& sharding) {
  return {"host",
          mesh,
          sharding.global_shape(),
          sharding,
          element_type_of<double>,
          {Space::host, Order::right(sharding.dims())}};
}

/// In the default memory space. Under `P(sum)`, every term but the first is 1.
inline AnyShardedView numbered(const Mesh& mesh, const Sharding& sharding, const Order& order = {},
                               ElementType type = element_type_of<double>) {
  const AnyShardedView host = doubles_on_host(mesh, sharding);
  if (mesh.contains_me()) {
    const int others = reference_term(sharding, mesh.size() - 1);
    const bool first = reference_term(sharding, mesh.rank()) == 0;
    auto* element = static_cast<double*>(host.data());
    for (const std::int64_t number : reference_elements(sharding, mesh.rank())) {
      *element++ = first ? static_cast<double>(number - others) : 1;
    }
  }
  const AnyShardedView view("numbered", mesh, sharding.global_shape(), sharding, type,
                            {.order = order});
  redistribute(host, view);
  return view;
}

inline AnyShardedView numbered(const Mesh& mesh, const Shape& shape, const char* placements) {
  return numbered(mesh, Sharding(mesh.shape(), shape, placements));
}

/// Over all ranks, the elements that are not their numbers.
inline std::int64_t misnumbered(const AnyShardedView& view) {
  std::vector<Placement> placements = view.sharding().placements();
  for (Placement& placement : placements) {
    if (placement.is_partial()) placement = Replicate{};
  }
  const Sharding sharding(view.mesh().shape(), view.sharding().global_shape(), placements);
  const AnyShardedView host = doubles_on_host(view.mesh(), sharding);
  redistribute(view, host);
  std::int64_t wrong = 0;
  if (view.mesh().contains_me()) {
    const auto* element = static_cast<const double*>(host.data());
    for (const std::int64_t number : reference_elements(sharding, view.mesh().rank())) {
      wrong += *element++ != static_cast<double>(number);
    }
  }
  return sum_over_world(wrong);
}

}  // namespace ostraka::test

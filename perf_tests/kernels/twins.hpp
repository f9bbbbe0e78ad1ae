#pragma once

#include <ostraka/ostraka.hpp>

namespace ostraka::bench {

/// Tensors of `float` on the device, and their twins on the host, whose kernels give the answers.
class Twins {
 public:
  using Tensors = std::vector<AnyShardedView>;

  explicit Twins(const std::vector<std::vector<std::int64_t>>& shapes) {
    for (const auto& shape : shapes) {
      for (const Space space : {Space::device, Space::host}) {
        Tensors& tensors = space == Space::device ? device : host;
        tensors.emplace_back("tensor", mesh_, shape, "R", element_type_of<float>,
                             AllocationOptions{space, Order::right(int(shape.size()))});
      }
      fill_uniform(device.back(), device.size());
      redistribute(device.back(), host.back());
    }
  }

  /// `work(exec, tensors)` writes the last of them.
  template <class Work>
  bool agree_after(const Work& work) const {
    work(Kokkos::DefaultExecutionSpace(), device);
    work(Kokkos::DefaultHostExecutionSpace(), host);
    const AnyShardedView fetched = host.back() * 0;
    redistribute(device.back(), fetched);
    return allclose(fetched, host.back(), 1e-4, 0);
  }

  Tensors device, host;

 private:
  Mesh mesh_{MPI_COMM_SELF, "1"};
};

}  // namespace ostraka::bench

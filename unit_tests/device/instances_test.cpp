#include <optional>

#include "activity.hpp"
#include "kernels/memory/stream_scratch.hpp"

namespace ostraka::test {
namespace {

/// An instance with a stream of its own.
class Instance {
 public:
  explicit Instance(int number) : number_(number) {}

  template <class Work>
  void run(const Work& work) const {
#ifdef OSTRAKA_HAS_NCCL_DOUBLE
    const OnStream stream(number_);
#endif
    work(exec_);
  }

 private:
  [[maybe_unused]] int number_;
  Kokkos::DefaultExecutionSpace exec_ = detail::new_instance();
};

/// Work that takes scratch and tables which all instances share.
struct Job {
  Job(const Mesh& mesh, std::uint64_t seed)
      : x(random_tensor(mesh, {600, 6, 8}, "S(0)", seed)),
        t(random_tensor(mesh, {8, 20, 6}, "R", seed + 100)),
        product(random_tensor(mesh, {600, 20}, "S(0)")),
        moved(random_tensor(mesh, {600, 20}, "S(1)")),
        sums(random_tensor(mesh, {20}, "S(0)")) {}

  void step(const Kokkos::DefaultExecutionSpace& exec, int number) const {
    if (number == 0) einsum(exec, "ief,fje->ij", x, t, into(product));
    if (number == 1) redistribute(exec, product, moved);
    if (number == 2) sum(exec, moved, 0, into(sums));
  }

  /// The largest relative error, against plain loops.
  double error() const {
    const auto on_host = [](const AnyShardedView& view) {
      const AnyShardedView copy("copy", view.mesh(), view.sharding().global_shape(), "R",
                                view.element_type(), {Space::host, Order::right(view.dims())});
      redistribute(view, copy);
      const auto* const first = static_cast<const float*>(copy.data());
      return std::vector(first, first + detail::tensor_of(copy).piece.elements());
    };
    const std::vector<float> xs = on_host(x), ts = on_host(t), got = on_host(sums);
    double worst = 0;
    for (int j = 0; j < 20; ++j) {
      double wanted = 0;
      for (std::size_t at = 0; at < xs.size(); ++at)
        wanted += double(xs[at]) * ts[(at % 8 * 20 + j) * 6 + at / 8 % 6];
      const double error = std::abs(got[j] / wanted - 1);
      worst = error <= worst ? worst : error;
    }
    return worst;
  }

  AnyShardedView x, t, product, moved, sums;
};

}  // namespace

TEST_CASE("instances work at once, also more of them than have scratch") {
  const OnDevice device(Settings{});
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const int count = GENERATE(3, detail::stream_slots + 3);
  std::vector<Instance> instances;
  std::vector<Job> jobs;
  for (int i = 0; i < count; ++i) {
    instances.emplace_back(i + 1);
    jobs.emplace_back(mesh, i);
  }
  for (int round = 0; round < 2; ++round) {
    for (int step = 0; step < 3; ++step) {
      for (int i = 0; i < count; ++i)
        instances[i].run([&](const auto& exec) { jobs[i].step(exec, step); });
    }
  }
  detail::fence_everything();
  for (const Job& job : jobs) CHECK(job.error() < 1e-5);
}

}  // namespace ostraka::test

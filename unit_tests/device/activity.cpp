#include "activity.hpp"

#include "comm/context.hpp"
#include "comm/mesh_state.hpp"

namespace ostraka::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;

Activity counted;
tools::EventSet earlier;

void count_launch(const char* label, std::uint32_t device, std::uint64_t* id) {
  ++counted.launches;
  if (earlier.begin_parallel_for != nullptr) earlier.begin_parallel_for(label, device, id);
}

void count_allocation(Kokkos_Profiling_SpaceHandle /*space*/, const char* label,
                      const void* /*data*/, std::uint64_t /*bytes*/) {
  UNSCOPED_INFO("allocation of " << label);
  ++counted.allocations;
}

void count_copy(Kokkos_Profiling_SpaceHandle to, const char* /*label*/, const void* /*data*/,
                Kokkos_Profiling_SpaceHandle /*from*/, const char* /*its_label*/,
                const void* /*its_data*/, std::uint64_t /*bytes*/) {
  if (!detail::has_device || to.name != std::string_view(detail::DeviceSpace::name()))
    ++counted.copies_to_host;
}

#ifdef OSTRAKA_HAS_NCCL_DOUBLE
void watch_fences() { nccl_double::Device::instance().counts.fences = 0; }
int fences_seen() { return nccl_double::Device::instance().counts.fences; }
#else
void watch_fences() {
  tools::set_begin_fence_callback([](const char* label, std::uint32_t instance, std::uint64_t*) {
    const auto device = tools::device_id(Kokkos::DefaultExecutionSpace());
    if (tools::identifier_from_devid(instance).type != tools::identifier_from_devid(device).type)
      return;
    if (std::string_view(label).find("Tool Fence") != std::string_view::npos) return;
    UNSCOPED_INFO("fence: " << label);
    ++counted.fences;
  });
}
int fences_seen() { return counted.fences; }
#endif

}  // namespace

Activity activity_of(const std::function<void()>& call) {
  call();
  detail::fence_everything();
  counted = {};
  earlier = tools::get_callbacks();
  tools::set_begin_parallel_for_callback(count_launch);
  tools::set_begin_parallel_reduce_callback(count_launch);
  tools::set_begin_parallel_scan_callback(count_launch);
  tools::set_allocate_data_callback(count_allocation);
  tools::set_begin_deep_copy_callback(count_copy);
  watch_fences();
  call();
  const int fences = fences_seen();
  detail::fence_everything();  // The double runs its kernels only now.
  tools::set_callbacks(earlier);
  counted.fences = fences;
  return counted;
}

bool moves_on_stream(const Mesh& mesh) {
  return detail::state_of(mesh).context->stream_transport() != nullptr;
}

AnyShardedView random_tensor(const Mesh& mesh, const std::vector<std::int64_t>& shape,
                             const std::string& placements, std::uint64_t seed) {
  const AnyShardedView tensor("tensor", mesh, shape, placements, element_type_of<float>,
                              {Space::device, Order::right(int(shape.size()))});
  fill_uniform(tensor, seed);
  return tensor;
}

}  // namespace ostraka::test

#include "kernels/launch/launcher.hpp"

#include <cstring>

#include "kernels/simd/instruction_set.hpp"

namespace ostraka::detail {

StreamWaits stream_waits;

Launcher::Launcher(const Execution& exec, bool on_device, bool host_touches_data)
    : has_threads_(host_has_threads && !exec.single_thread),
      device_is_callers_(exec.device != nullptr) {
  if (exec.host != nullptr) {
    fence(*exec.host);
    if (has_threads_) host_ = *exec.host;
  } else if (exec.device != nullptr && host_touches_data) {
    fence(*exec.device);
  }
  if (on_device) device_ = exec.device_or_default();
}

Launcher Launcher::on_all_threads() {
  Launcher launcher;
  launcher.has_threads_ = host_has_threads;
  return launcher;
}

int Launcher::threads() const {
  if (!has_threads_) return 1;
  return host_ ? threads_of(*host_) : threads_of(Host());
}

void Launcher::copy(void* to, const void* from, std::size_t bytes, Space from_space) const {
  if (!on_device()) return void(std::memcpy(to, from, bytes));
  const auto queue = [&]<class To, class From>(To /*to*/, From /*from*/) {
    const Kokkos::View<char*, To> target(static_cast<char*>(to), bytes);
    const Kokkos::View<const char*, From> source(static_cast<const char*>(from), bytes);
    queue_on(device(), [=, exec = device()] { Kokkos::deep_copy(exec, target, source); });
  };
  from_space == Space::host ? queue(DeviceSpace(), Kokkos::HostSpace())
                            : queue(Kokkos::HostSpace(), DeviceSpace());
}

void Launcher::Shares::operator()(std::int64_t thread) const {
  const auto first = [&](std::int64_t t) {
    return tasks / threads * t + std::min(t, tasks % threads);
  };
  call(work, thread, first(thread), first(thread + 1));
}

void Launcher::launch_shares(const char* label, Shares shares) const {
  instruction_set();  // A bad setting must throw here, not in a thread.
  const Host host = this->host();
  shares.threads = std::min<std::int64_t>(shares.threads, threads_of(host));
  if (shares.threads == 1) return shares(0);
  Kokkos::parallel_for(label, Range<Host>(host, 0, shares.threads), shares);
  fence(host);
}

}  // namespace ostraka::detail

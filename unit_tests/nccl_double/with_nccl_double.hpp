#pragma once

#include <ostraka/comm/settings.hpp>

#include "fake_device.hpp"

namespace ostraka::test {

/// The program's own fence of the whole device, which Ostraka knows nothing of.
inline void synchronize() { nccl_double::Device::instance().synchronize(); }

/// While it lives, host memory takes the device's path, on the double's streams and over its NCCL.
class WithNcclDouble {
 public:
  explicit WithNcclDouble(Settings settings = {});
  WithNcclDouble(const WithNcclDouble&) = delete;
  WithNcclDouble& operator=(const WithNcclDouble&) = delete;
  ~WithNcclDouble();
};

/// While it lives, every default instance stands for the stream of this number, and not for 0.
class OnStream {
 public:
  explicit OnStream(int number);
  OnStream(const OnStream&) = delete;
  OnStream& operator=(const OnStream&) = delete;
  ~OnStream();

 private:
  void* outer_;
};

}  // namespace ostraka::test

#pragma once

namespace ostraka {

/// Where a tensor's memory lies.
enum class Space {
  host,
  device  ///< The default execution space's memory, which is the host's in a build without devices.
};

}  // namespace ostraka

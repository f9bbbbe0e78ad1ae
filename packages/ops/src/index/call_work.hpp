#pragma once

#include <memory>

#include "math/passes.hpp"

namespace ostraka::detail::indexing {

/// The buffers and the exchange of a kernel. Those of a cached kernel last for one call, since they
/// hold the mesh, and since calls on two instances must not share them.
template <class Work>
class CallWork {
 public:
  template <class... Arguments>
  Work& keep(const Arguments&... arguments) {
    return *(kept_ = std::make_unique<Work>(arguments...));
  }

  template <class Use, class... Arguments>
  void use(const Launcher& launcher, const Use& with, const Arguments&... arguments) const {
    if (kept_) {
      with(*kept_);
      return launcher.finish();
    }
    Work own(arguments...);
    with(own);
    if (launcher.on_device()) fence(launcher.device());  // Memory must be idle before it is freed.
  }

 private:
  std::unique_ptr<Work> kept_;
};

}  // namespace ostraka::detail::indexing

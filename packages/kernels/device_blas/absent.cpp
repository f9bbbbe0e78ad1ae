#include "contract/device_blas.hpp"

namespace ostraka::detail::contract {

DeviceBlas device_blas() { return {}; }

}  // namespace ostraka::detail::contract

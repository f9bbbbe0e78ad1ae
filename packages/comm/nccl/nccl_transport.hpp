#pragma once

#include <ostraka/comm/detail/stream_transport.hpp>

namespace ostraka::detail {

StreamLibrary nccl_library();

}  // namespace ostraka::detail

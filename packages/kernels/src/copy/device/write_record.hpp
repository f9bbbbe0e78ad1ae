#pragma once

#include "copy/tile_nest.hpp"
#include "record.hpp"

namespace ostraka::detail {

/// Room for the record of any of the job's nests with so many loops.
std::size_t record_bytes(const TileJob& job, int loops);

/// The device will see `place` at `device_place`.
const Record& write_record(const TileNest& nest, std::byte* place, const std::byte* device_place);

/// The blocks that teams must run for a record.
std::int64_t count_blocks(const Record& record);

}  // namespace ostraka::detail

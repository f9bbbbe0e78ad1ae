// The manifest of a checkpoint. docs/reference/checkpoint-format.md specifies it. Every release
// reads all formats up to its own.
#pragma once

#include <string>
#include <vector>

#include "tensor_file.hpp"

namespace ostraka::detail {

inline constexpr const char* manifest_name = "ostraka-manifest.json";

/// Opens no other file. The paths of listed data files are their names in the folder.
Catalogue read_manifest(const Input& file);

/// In format 2, so the files are numbered. `origins` tell people how each tensor was sharded.
std::string manifest_text(const Catalogue& catalogue, const std::vector<Sharding>& origins);

/// The bytes of one of a tensor's pieces.
std::int64_t piece_bytes(const Sharding& cuts, int piece, ElementType type);

/// A reader holds a list of sizes once for each shape that it cuts, so their total has a bound.
std::int64_t listed_sizes(const Sharding& cuts);
inline constexpr std::int64_t max_listed_sizes = std::int64_t{1} << 27;
inline constexpr const char* too_many_sizes =
    "its tensors' lists of sizes have over 2^27 entries; save them to several folders";

}  // namespace ostraka::detail

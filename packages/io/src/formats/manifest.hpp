// The manifest of a checkpoint. docs/checkpoints.md specifies it. Every release reads all formats
// up to its own.
#pragma once

#include <ostraka/io/detail/tensor_file.hpp>
#include <string>
#include <vector>

namespace ostraka::detail {

inline constexpr const char* manifest_name = "ostraka-manifest.json";

/// Opens no other file. The paths of listed data files are their names in the folder.
Catalogue read_manifest(const Input& file);

/// In format 2, so the files are numbered. `origins` tell people how each tensor was sharded.
std::string manifest_text(const Catalogue& catalogue, const std::vector<Sharding>& origins);

/// The bytes of one of a tensor's pieces.
std::int64_t piece_bytes(const Sharding& cuts, int piece, ElementType type);

}  // namespace ostraka::detail

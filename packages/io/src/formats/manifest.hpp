// The manifest of a checkpoint. docs/checkpoints.md specifies it, and every release reads format 1.
#pragma once

#include <ostraka/io/detail/tensor_file.hpp>
#include <string>
#include <vector>

namespace ostraka::detail {

inline constexpr const char* manifest_name = "ostraka-manifest.json";

/// Opens no other file. The paths of the data files are their names in the folder.
Catalogue read_manifest(const InputFile& file);

/// `origins` tell people how each tensor was sharded. The offsets of places are not used: the
/// pieces in a file follow each other.
std::string manifest_text(const Catalogue& catalogue, const std::vector<Sharding>& origins);

/// The bytes of one of a tensor's pieces.
std::int64_t piece_bytes(const Sharding& cuts, int piece, ElementType type);

}  // namespace ostraka::detail

/// @file
/// Calls are local unless they say otherwise. A fault of a file is an `IoError`, and what does not
/// fit is a `ShardingError`.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <ostraka/io/file_format.hpp>
#include <ostraka/io/list_tensors.hpp>
#include <ostraka/io/named_sharding.hpp>
#include <ostraka/io/save.hpp>
#include <string>
#include <vector>

namespace ostraka {

namespace detail {
class TensorFile;
enum class FolderChoice;
}  // namespace detail

/// A tensor, and how its file keeps it.
struct TensorEntry : TensorInfo {
  bool column_major = false;  ///< Whether dim 0 is the fastest in the file.
  std::string encoding{};     ///< What safetensors calls opaque elements, such as "F8_E4M3".
};

/// Anything that `load` reads, opened once for many loads. It is a handle. Calls are local unless
/// they say otherwise, and one rank's `IoError` in a collective call is thrown on all.
class TensorReader {
 public:
  /// By name, why something is missing. A reason continues a sentence that starts with the name.
  using Reasons = std::map<std::string, std::string>;

  /// Collective. A missing or short file is an `IoError` that names it.
  TensorReader(const std::string& path, const Mesh& mesh);
  /// Reads only headers, and needs no MPI. Of the collective calls, it has those that name a mesh
  /// or a target.
  explicit TensorReader(const std::string& path);

  /// What was opened.
  const std::string& path() const;
  /// In the order of their data.
  const std::vector<TensorInfo>& tensors() const { return tensors_; }
  /// The text that is kept beside the tensors.
  const Metadata& metadata() const;
  /// What the file holds, but is not read.
  const Reasons& left_out() const;
  /// An `IoError` says why there is no such tensor.
  TensorEntry find(const std::string& name) const;
  /// The same for a file of one tensor.
  TensorEntry only() const;

  /// A new tensor on the mesh, row-major in `space`. Collective.
  AnyShardedView load(const std::string& name, const PlacementSpec& placements,
                      Space space = Space::host) const;
  /// The same on any mesh of ranks that have opened the file, and in either order.
  AnyShardedView load(const std::string& name, const Mesh& mesh, const PlacementSpec& placements,
                      bool column_major = false, Space space = Space::host) const;
  /// All tensors by name, each placed as `match_names` finds, or else `R`. Collective.
  std::map<std::string, AnyShardedView> load_all(const std::vector<NamedSharding>& shardings = {},
                                                 Space space = Space::host) const;
  /// Fills `target`, which has the tensor's shape and any sharding, strides and memory space.
  /// Elements are converted as `redistribute` does. Collective over the target's mesh.
  void load_into(const std::string& name, const AnyShardedView& target) const;

  /// Copies `count` elements to the host, from number `first` on in the order of the file. For a
  /// tool that judges the elements itself: it neither compares the ranks' versions of the file, nor
  /// makes the checks of `verify`.
  void read(const std::string& name, std::int64_t first, std::int64_t count, void* to) const;
  /// As `load_into`, and collective too, but without the checks that `read` leaves out.
  void read_into(const std::string& name, const AnyShardedView& target) const;
  /// For after reading: throws if the file has been written to meanwhile, or if a checksum over the
  /// whole tensor is wrong. Collective.
  void verify(const std::string& name) const;

  /// What a copy of all its tensors and metadata to `output` would lack. The other files of its
  /// folder are listed on the mesh's first rank alone. Unless `replace` is set, it is an `IoError`
  /// if `output` is this very file and would lose something.
  Reasons left_out_of_copy(const std::string& output, FileFormat format,
                           bool replace = false) const;

 protected:
  TensorReader(const std::string& path, const Mesh& mesh, detail::FolderChoice choice);

 private:
  Mesh mesh_;
  std::shared_ptr<const detail::TensorFile> file_;
  std::vector<TensorInfo> tensors_;
};

}  // namespace ostraka

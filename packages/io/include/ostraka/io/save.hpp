/// @file
/// Saves are collective. A fault of a file is an `IoError`, and what does not fit is a
/// `ShardingError`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <ostraka/io/xdmf.hpp>
#include <ostraka/view/any_sharded_view.hpp>
#include <string>
#include <utility>
#include <vector>

namespace ostraka {

/// A little UTF-8 text that is kept beside the tensors: `{{"step", std::to_string(step)}}`.
using Metadata = std::map<std::string, std::string>;

/// A tensor and the name to save it under: `{"u", u}`, or `u` alone for its label.
struct NamedTensor {
  NamedTensor(const AnyShardedView& tensor) : name(tensor.label()), view(tensor) {}
  NamedTensor(std::string tensor_name, AnyShardedView tensor)
      : name(std::move(tensor_name)), view(std::move(tensor)) {}

  std::string name;     ///< In the file.
  AnyShardedView view;  ///< What is saved.
};

/// For `save` and `TensorWriter`.
struct SaveOptions {
  Metadata metadata{};  ///< A `.npy` file has no room for any.
  /// Under a Hugging Face index: the most data in one file, unless a single tensor is larger.
  std::int64_t max_file_bytes = 5'000'000'000;
  /// Allows the save to drop names that the path holds now.
  bool replace = false;
  /// For `save` to HDF5: also writes the file that ParaView opens.
  std::optional<Xdmf> xdmf{};
};

/// Writes the tensors in the format that the path ends in: `.npy` (one tensor), `.safetensors`,
/// `.safetensors.index.json`, or `.h5` and `.hdf5`. They may have any sharding, strides and memory
/// space; a `P` is saved as its value. What was under the path is replaced whole or not at all.
/// It is a `ShardingError` if that would drop a name unasked, or if a tensor's copies differ.
///
/// Collective over the members of all the tensors' meshes, who each list all the tensors. One
/// rank's fault is thrown on all.
void save(const std::string& path, const std::vector<NamedTensor>& tensors,
          const SaveOptions& options = {});

/// The same for one tensor, which is named by its label, or "tensor" if it has none.
void save(const std::string& path, const AnyShardedView& view, const SaveOptions& options = {});

}  // namespace ostraka

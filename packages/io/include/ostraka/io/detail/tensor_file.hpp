#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ostraka/io/detail/input_file.hpp>
#include <ostraka/io/list_tensors.hpp>
#include <ostraka/io/save.hpp>
#include <span>
#include <string>
#include <vector>

namespace ostraka::detail {

inline constexpr const char* lone_tensor_name = "tensor";

/// Where some elements start, without gaps between them.
struct Place {
  int file = 0;
  std::int64_t offset = 0;
};

/// Where and how a tensor's elements are kept.
struct StoredTensor : TensorInfo {
  std::int64_t offset = 0;  ///< In the file whose header lists it.
  std::int64_t bytes = 0;
  bool column_major = false;
  bool big_endian = false;
  std::string encoding{};       ///< What safetensors calls opaque elements, such as "F8_E4M3".
  Sharding cuts{};              ///< Into pieces, with neither `R` nor `P`.
  std::vector<Place> places{};  ///< Of each piece.
  std::vector<std::int64_t> chunk{};  ///< The extents of what HDF5 reads as a unit, if it does.
};

struct DataFile {
  std::string path;
  std::int64_t bytes = 0;               ///< Without the checksums.
  std::optional<std::uint32_t> seed{};  ///< Set if checksums follow the data.
  /// Set if a later save may put another file of the same size under the path.
  std::optional<std::filesystem::file_time_type> written{};
};

/// What headers, an index or a manifest say.
struct Catalogue {
  std::vector<StoredTensor> tensors{};
  std::vector<DataFile> files{};
  Metadata metadata{};
  std::map<std::string, std::string> left_out{};  ///< By name, why something is not listed.
};

class Hdf5Input;
struct Part;

/// An open file, index or checkpoint, told apart by content. Every tensor that it lists is within
/// the limits. All calls are local.
class TensorFile {
 public:
  explicit TensorFile(const std::string& path);

  const std::string& path() const { return path_; }
  const Catalogue& catalogue() const { return catalogue_; }
  const std::vector<StoredTensor>& tensors() const { return catalogue_.tensors; }
  const StoredTensor& find(const std::string& name) const;
  /// Throws unless there is exactly one tensor.
  const StoredTensor& only() const;

  /// Throws if one of every `step` data files, from number `first` on, is missing or short.
  void check_files(int first, int step) const;

  /// Fills the part with elements of this machine's.
  void read(const StoredTensor& tensor, const Part& part) const;
  /// The same for `count` elements that follow each other in the tensor's order.
  void read(const StoredTensor& tensor, std::int64_t first, std::int64_t count,
            std::byte* to) const;

 private:
  Catalogue read_catalogue();
  const InputFile& data_file(int number) const;

  std::string path_;
  std::string folder_;  ///< Set if data files must lie in it.
  // One file is open at a time, since there may be more of them than descriptors.
  mutable std::shared_ptr<const InputFile> open_file_;
  mutable int open_number_ = -1;
  std::shared_ptr<Hdf5Input> hdf5_;
  Catalogue catalogue_;
  std::map<std::string, std::size_t> numbers_;
};

/// The version of the HDF5 library; empty in a build without it.
std::string hdf5_version();

}  // namespace ostraka::detail

#pragma once

#include <cstddef>
#include <cstdint>
#include <ostraka/io/detail/input_file.hpp>
#include <ostraka/io/list_tensors.hpp>
#include <span>
#include <string>
#include <vector>

namespace ostraka::detail {

inline constexpr const char* lone_tensor_name = "tensor";

/// Where and how a tensor's elements lie in a file, without gaps.
struct StoredTensor : TensorInfo {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  bool column_major = false;
  bool big_endian = false;
};

/// An open `.npy` or `.safetensors` file, told apart by content. Every tensor that it lists is
/// within the limits and inside the file.
class TensorFile {
 public:
  explicit TensorFile(const std::string& path);

  const InputFile& input() const { return input_; }
  const std::vector<StoredTensor>& tensors() const { return tensors_; }
  const StoredTensor& find(const std::string& name) const;
  /// Throws unless there is exactly one tensor.
  const StoredTensor& only() const;

 private:
  InputFile input_;
  std::vector<StoredTensor> tensors_;
};

/// Turns elements as the file stores them into this machine's.
void decode(const StoredTensor& tensor, std::span<std::byte> elements);

}  // namespace ostraka::detail

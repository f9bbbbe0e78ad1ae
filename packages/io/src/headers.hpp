#pragma once

#include <cstdint>
#include <optional>
#include <ostraka/io/detail/tensor_file.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ostraka::detail {

inline constexpr std::int64_t max_header_bytes = 100'000'000;
inline constexpr std::string_view npy_magic = "\x93NUMPY";

StoredTensor read_npy_header(const InputFile& file);
std::vector<StoredTensor> read_safetensors_header(const InputFile& file);

/// Reads the header that follows its own little-endian length, which starts at `offset`.
std::string read_sized_header(const InputFile& file, std::int64_t offset, int length_bytes);

/// The bytes of a tensor's data. Throws if its shape is past the limits.
std::int64_t checked_bytes(const InputFile& file, const TensorInfo& tensor);

/// Text from a file, in quotes, made short and printable for a message.
std::string excerpt(std::string_view text);

/// NumPy's name for a type without the byte order, such as "f8"; none for bfloat16.
std::optional<std::string> npy_type_name(ElementType type);
std::optional<ElementType> npy_element_type(std::string_view name);

}  // namespace ostraka::detail

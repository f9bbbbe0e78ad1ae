/// @file
/// Calls are local, and throw no error of Ostraka's.
#pragma once

#include <optional>
#include <string>

namespace ostraka {

/// What can be written. An `index` is Hugging Face's, with its `.safetensors` files.
enum class FileFormat { npy, safetensors, index, hdf5, checkpoint };

/// The format of files whose names end as this one does. A checkpoint's name tells nothing.
std::optional<FileFormat> format_of(const std::string& path);

/// The version of the HDF5 library; empty in a build without it.
std::string hdf5_version();
/// The same for libzip, which reads `.npz` files.
std::string libzip_version();

}  // namespace ostraka

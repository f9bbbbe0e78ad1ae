#include "move/piece_files.hpp"

#include <filesystem>
#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/io/detail/write_npy.hpp>
#include <utility>

#include "output.hpp"

namespace ostraka::cli {

namespace fs = std::filesystem;

std::string file_stem(const std::string& name, std::size_t number) {
  constexpr std::size_t longest = 200;  // file names end at 255 bytes
  constexpr const char* hex = "0123456789ABCDEF";
  // No escape is "%~", so a stem with a number equals no other.
  const std::string mark = "%~" + std::to_string(number);
  std::string stem;
  for (const unsigned char c : name) {
    const bool starts_character = (c & 0xc0) != 0x80;
    if (stem.size() >= longest && starts_character) return stem + mark;
    const bool hides_file = c == '.' && stem.empty();
    if (c < 0x20 || c == 0x7f || c == '/' || c == '\\' || c == '%' || hides_file) {
      stem += {'%', hex[c >> 4], hex[c & 15]};
    } else {
      stem += static_cast<char>(c);
    }
  }
  return stem.empty() ? mark : stem;
}

PieceFiles::PieceFiles(std::string folder, Mesh mesh)
    : folder_(std::move(folder)), mesh_(std::move(mesh)) {
  std::error_code error;
  together([&] { remove_folder_ = !fs::exists(folder_, error); });
  together([&] {
    fs::create_directories(folder_, error);
    if (error) throw IoError("cannot make the folder '" + folder_ + "': " + error.message());
  });
}

PieceFiles::~PieceFiles() {
  files_.clear();
  std::error_code still_in_use;
  if (remove_folder_) fs::remove(folder_, still_in_use);
}

void PieceFiles::add(const std::string& stem, const AnyShardedView& view) {
  together([&] {
    const std::string name = stem + "." + std::to_string(mesh_.rank()) + ".npy";
    detail::StagedFile& file = files_.emplace_back(fs::path(folder_) / name);
    detail::write_npy(file, view);
    file.close();
  });
}

void PieceFiles::commit() {
  together([&] {
    for (detail::StagedFile& file : files_) file.commit();
  });
  remove_folder_ = false;
}

void PieceFiles::together(const std::function<void()>& work) {
  as_output([&] { detail::agree(mesh_, "write the pieces", work); });
}

}  // namespace ostraka::cli

#include "formats/data_file_names.hpp"

#include <cinttypes>
#include <cstdio>

namespace ostraka::detail {

std::string save_name(std::uint64_t save) {
  char digits[17];
  std::snprintf(digits, sizeof digits, "%016" PRIx64, save);
  return digits;
}

std::optional<DataEntry> DataEntry::parse(const std::string& name) {
  DataEntry entry{.is_folder = name.ends_with(".d")};
  const int found =
      std::sscanf(name.c_str(), "ostraka-%16" SCNx64 "-%9d", &entry.save, &entry.number);
  if (found != 2 || entry.number < 0 || name != entry.name()) return std::nullopt;
  return entry;
}

std::string DataEntry::name() const {
  return "ostraka-" + save_name(save) + "-" + std::to_string(number) + (is_folder ? ".d" : ".bin");
}

int& files_per_folder() {
  static int files = 256;
  return files;
}

std::string data_file_path(const NumberedFiles& files, int number) {
  const int folder = number / files.per_folder;
  return (folder == 0 ? "" : DataEntry{files.save, true, folder}.name() + "/") +
         DataEntry{files.save, false, number}.name();
}

}  // namespace ostraka::detail

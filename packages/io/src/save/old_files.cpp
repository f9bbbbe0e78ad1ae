#include "save/old_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <memory>
#include <sstream>

#include "formats/headers.hpp"

namespace ostraka::detail {
namespace {

/// It follows no link, and leaves the folder if that holds anything but data files.
void remove_data_folder(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::fdopendir(descriptor), ::closedir);
  if (!listing) {
    ::close(descriptor);
    return;
  }
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(listing.get())) {
    if (DataEntry::parse(entry->d_name)) names.emplace_back(entry->d_name);
  }
  for (const std::string& name : names) ::unlinkat(descriptor, name.c_str(), 0);
  ::rmdir(path.c_str());
}

}  // namespace

OldFiles::OldFiles(const std::set<DataEntry>& entries) {
  DataEntry next{.number = -1};
  for (const DataEntry& entry : entries) {
    if (entry != next) runs_.push_back({entry, 0});
    next = entry;
    runs_.back().end = ++next.number;
  }
}

std::string OldFiles::text() const {
  std::string text;
  for (const Run& run : runs_) text += run.first.name() + " " + std::to_string(run.end) + " ";
  return text;
}

OldFiles OldFiles::from_text(const std::string& text) {
  OldFiles files;
  std::istringstream words(text);
  for (std::string name, end; words >> name >> end;) {
    files.runs_.push_back({DataEntry::parse(name).value(), std::stoi(end)});
  }
  return files;
}

void OldFiles::remove_share(const std::string& folder, int first, int step) const {
  for (const Run& run : runs_) {
    DataEntry entry = run.first;
    // Mostly the rank that wrote a file, and so has its pages.
    entry.number += (first + step - entry.number % step) % step;
    for (; entry.number < run.end; entry.number += step) {
      const std::string path = path_in(folder, entry.name());
      entry.is_folder ? remove_data_folder(path) : void(::unlink(path.c_str()));
    }
  }
}

}  // namespace ostraka::detail

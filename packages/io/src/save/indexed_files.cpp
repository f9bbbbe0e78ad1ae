#include "save/indexed_files.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "formats/index.hpp"
#include "formats/json_fields.hpp"

namespace ostraka::detail {
namespace {

constexpr const char* journal_name = "journal";

std::string stem_of(const std::string& index) {
  const std::string name = std::filesystem::path(index).filename();
  return name.substr(0, name.size() - index_ending.size());
}

/// Keeps another file that comes to have a shard's name from being taken for it.
std::string size_and_time(const FileVersion& version) {
  return std::to_string(version.bytes) + " " + std::to_string(version.modified);
}

/// Those that the index lists, and that are named after it.
void add_replaced_shards(const std::string& index, const std::set<std::string>& listed,
                         json& journal) {
  namespace fs = std::filesystem;
  const std::string stem = stem_of(index);
  if (listed.empty() || stem.empty()) return;
  std::error_code error;
  if (fs::is_symlink(index, error)) return;  // That index outlives its link.
  if (error) fail_to_write(index, error.message());
  for (const std::string& name : listed) {
    if (!is_shard_name(name, stem)) continue;
    const std::string path = beside_index(index, name);
    if (const auto version = version_of(path)) {
      journal[name] = size_and_time(*version);
    } else if (errno != ENOENT) {
      fail_to_write(path, std::strerror(errno));
    }
  }
}

}  // namespace

std::string beside_index(const std::string& index, const std::string& name) {
  return std::filesystem::path(index).replace_filename(name);
}

std::set<std::string> files_of_old_index(const std::string& index, bool replace) {
  try {
    return files_named_by(InputFile(index));
  } catch (const UnreadableFile&) {
    if (!replace) throw;
    return {};
  } catch (const IoError&) {
    return {};
  }
}

/// A name that the old index lists is in use even if its file is missing.
std::vector<std::string> unused_shard_names(const std::string& index,
                                            const std::set<std::string>& listed, int count) {
  std::vector<std::string> names;
  for (int variant = 0; std::ssize(names) < count;) {
    names.push_back(shard_name(stem_of(index), static_cast<int>(names.size()), count, variant));
    std::error_code error;
    const auto status = std::filesystem::symlink_status(beside_index(index, names.back()), error);
    if (!status_known(status)) fail_to_write(index, error.message());
    if (exists(status) || listed.contains(names.back())) {
      names.clear();
      ++variant;
    }
  }
  return names;
}

void commit_indexed_files(const StagingFolder& staging, std::deque<StagedFile>& files,
                          const std::set<std::string>& listed) {
  StagedFile& index = files.back();
  json journal = json::object();
  add_replaced_shards(index.target(), listed, journal);
  for (auto shard = files.begin(); &*shard != &index; ++shard) {
    // Opening it makes NFS fetch what other nodes have changed.
    journal[std::filesystem::path(shard->target()).filename()] =
        size_and_time(InputFile(shard->path()).version());
  }
  const std::string text = journal.dump();
  StagedFile file(staging / journal_name, staging / "unfinished-journal", index.target());
  file.write(text.data(), text.size());
  file.commit();

  for (auto shard = files.begin(); &*shard != &index; ++shard) shard->commit();
  sync_folder_of(index.target());
  index.commit();
}

bool remove_unlisted_shards(const std::string& index, const std::string& staging_folder,
                            const std::string& bin) {
  const std::string journal_path = staging_folder + "/" + journal_name;
  if (is_absent(journal_path)) return true;
  json journal;
  try {
    journal = read_object(InputFile(journal_path));
  } catch (const UnreadableFile&) {
    return false;
  } catch (const IoError&) {
    return true;  // A loss of power has damaged it.
  }
  const auto listed = is_absent(index) ? std::set<std::string>() : files_named_by(InputFile(index));
  // The old shards must not be gone from the disk before the new index is on it.
  sync_folder_of(index);
  bool all_gone = true;
  for (auto entry = journal.begin(); entry != journal.end(); ++entry) {
    const std::string path = beside_index(index, entry.key());
    if (listed.contains(entry.key()) || !is_shard_name(entry.key(), stem_of(index))) continue;
    const auto version = version_of(path);
    if (!version) all_gone = all_gone && errno == ENOENT;
    if (!version || entry.value() != size_and_time(*version)) continue;
    const std::string removed = bin + "/" + entry.key();
    const bool gone = std::rename(path.c_str(), removed.c_str()) == 0;
    if (gone) std::remove(removed.c_str());  // The save needs the room.
    all_gone = all_gone && gone;
  }
  return all_gone;
}

}  // namespace ostraka::detail

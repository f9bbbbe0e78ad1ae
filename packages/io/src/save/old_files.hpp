// The data files of earlier saves, which all ranks help to remove.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "formats/data_file_names.hpp"

namespace ostraka::detail {

/// Entries of a checkpoint's folder, as runs of numbers, so that telling all ranks takes few bytes.
class OldFiles {
 public:
  OldFiles() = default;
  explicit OldFiles(const std::set<DataEntry>& entries);

  std::string text() const;
  static OldFiles from_text(const std::string& text);

  /// Removes one of every `step`, from number `first` on. What stays only takes room, and the next
  /// save tries again.
  void remove_share(const std::string& folder, int first, int step) const;

 private:
  struct Run {
    DataEntry first;
    int end;
  };

  std::vector<Run> runs_;
};

}  // namespace ostraka::detail

#pragma once

#include <deque>
#include <functional>
#include <ostraka/io/detail/staged_file.hpp>
#include <ostraka/view/any_sharded_view.hpp>
#include <string>

namespace ostraka::cli {

/// A tensor's name as the start of a file name. Names that differ give stems that differ, given
/// that `number` differs too.
std::string file_stem(const std::string& name, std::size_t number);

/// The files of `--pieces`. None appears until every rank has written all of its own. All calls are
/// collective.
class PieceFiles {
 public:
  PieceFiles(std::string folder, Mesh mesh);
  /// Removes what was not committed, and then the folder if it is new and empty.
  ~PieceFiles();

  void add(const std::string& stem, const AnyShardedView& view);
  void commit();

 private:
  void together(const std::function<void()>& work);

  std::string folder_;
  Mesh mesh_;
  bool remove_folder_ = false;
  std::deque<detail::StagedFile> files_;
};

}  // namespace ostraka::cli

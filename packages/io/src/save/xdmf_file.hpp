#pragma once

#include <map>
#include <ostraka/io/tensor_writer.hpp>

namespace ostraka::detail {

/// An XDMF file with one more step. It has a line for each, so that it needs no XML parser.
class XdmfFile {
 public:
  /// Throws `ShardingError` for tensors that XDMF cannot show.
  XdmfFile(const std::string& hdf5_path, const std::vector<PlannedTensor>& tensors,
           const Xdmf& xdmf, bool replace);

  /// By time. Without `replace`, throws `ShardingError` for a file that another program wrote.
  std::map<double, std::string> old_steps() const;
  void write() const;

 private:
  std::string path_;
  bool replace_;
  double time_;
  std::string step_, start_;  ///< Its line, and how all that refer to the same HDF5 file begin.
};

}  // namespace ostraka::detail

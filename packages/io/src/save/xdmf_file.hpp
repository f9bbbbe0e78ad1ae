#pragma once

#include <map>
#include <ostraka/io/tensor_writer.hpp>

namespace ostraka::detail {

/// An XDMF file with one more step. It has a line for each, so that it needs no XML parser.
class XdmfFile {
 public:
  /// Reads the steps that are there. Throws `ShardingError` for tensors that XDMF cannot show, and
  /// without `replace` for a file that another program wrote.
  XdmfFile(const std::string& hdf5_path, const std::vector<PlannedTensor>& tensors,
           const Xdmf& xdmf, bool replace);

  void write() const;

 private:
  std::string path_;
  std::map<double, std::string> steps_;  ///< By time.
};

}  // namespace ostraka::detail

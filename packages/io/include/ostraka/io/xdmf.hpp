#pragma once

#include <string>
#include <vector>

namespace ostraka {

/// Describes the tensors of an HDF5 file to ParaView and VisIt, as values at the points of a
/// regular grid. The grid has the shape of the tensor with the fewest dims, of which it takes two
/// or three; one more dim holds components. The grid's last dim is shown as x.
struct Xdmf {
  /// By default the HDF5 file's, ending in `.xdmf`. Saves that name one path make a series: each
  /// adds its step, in place of any with the same time or the same HDF5 file.
  std::string path{};
  double time = 0;                ///< Of this step in its series.
  std::vector<double> spacing{};  ///< For each of the grid's dims; 1 by default.
  std::vector<double> origin{};   ///< The same; 0 by default.
};

}  // namespace ostraka

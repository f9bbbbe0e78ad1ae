#pragma once

#include <cstdint>
#include <map>
#include <ostraka/sharding/sharding.hpp>
#include <string>
#include <vector>

namespace ostraka::cli {

/// A tensor that was moved and found right.
struct MovedTensor {
  std::string name;
  std::string dtype;
  Sharding from;
  Sharding to;
  std::string file_stem;
  std::int64_t received = 0;  ///< Elements, counted by the transport and summed over the ranks.
  double seconds = 0;         ///< The median, over the repeats, of the slowest rank's time.
};

using Reasons = std::map<std::string, std::string>;

std::string report_as_json(const std::vector<MovedTensor>& tensors, const Reasons& left_out);
std::string report_as_table(const std::vector<MovedTensor>& tensors, const Reasons& left_out,
                            int ranks);

}  // namespace ostraka::cli

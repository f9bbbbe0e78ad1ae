#pragma once

#include <optional>
#include <string>

#include "library.hpp"
#include "sources.hpp"

namespace ostraka::detail {

class Hdf5Input {
 public:
  std::string path;
  h5::Id file;

  /// The last one stays open, since slabs that follow each other share chunks.
  struct Dataset {
    std::string name;
    std::int64_t cached_chunks;
    h5::Id id;
    h5::Sources sources;
  };
  std::optional<Dataset> dataset;
};

}  // namespace ostraka::detail

#pragma once

#include <optional>
#include <ostraka/sharding/sharding.hpp>
#include <string>
#include <vector>

namespace ostraka::cli {

/// Names and colours the ranks that hold the same indices. Such a group is known by its lowest
/// rank.
class Owners {
 public:
  Owners(const Sharding& sharding, std::optional<int> focus);

  /// "3"; "0,1" for copies; "0+1" for terms; "0,…" if the group is too large to list.
  std::string label(int lowest) const;
  std::string fill(int lowest) const;
  bool hold_terms() const { return !term_axes_.empty(); }
  /// Lines that explain the labels.
  std::vector<std::string> legend() const;

 private:
  int count(const std::vector<int>& axes) const;
  std::vector<int> offsets(const std::vector<int>& axes) const;

  Sharding sharding_;
  std::vector<int> copy_axes_;
  std::vector<int> term_axes_;
  std::optional<int> focus_;
  int focus_group_ = 0;
};

}  // namespace ostraka::cli

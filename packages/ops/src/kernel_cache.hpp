#pragma once

#include <ostraka/sharding/detail/arithmetic.hpp>
#include <string_view>

#include "checked_call.hpp"
#include "kernels/memory/bounded_cache.hpp"

namespace ostraka::detail {

/// The kernels of one-shot calls. It drops the least recently used ones.
class KernelCache {
 public:
  /// The entry of this name that `is_same` accepts and that fits the call, or else `prepare()`.
  template <class IsSame, class Prepare>
  const Prepared& find(std::string_view name, const Call& call, const IsSame& is_same,
                       const Prepare& prepare) {
    std::uint64_t key = std::hash<std::string_view>()(name);
    for (int k = 0; k < call.size(); ++k) {
      key = hash_in(key, static_cast<std::int64_t>(call.input(k).sharding.hash()));
    }
    const auto matches = [&](const Entry& entry) {
      return entry.name == name && entry.is_guarded == is_guarded() && is_same(entry.prepared) &&
             entry.prepared.kernel->fits(call);
    };
    return entries_
        .find(key, matches,
              [&] {
                return Entry{std::string(name), is_guarded(), prepare()};
              })
        .prepared;
  }

 private:
  struct Entry {
    std::int64_t footprint() const { return prepared.kernel->footprint(); }

    std::string name;
    bool is_guarded;  ///< Under a guard, plans avoid moves.
    Prepared prepared;
  };

  BoundedCache<Entry> entries_;
};

}  // namespace ostraka::detail

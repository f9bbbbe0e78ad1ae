#pragma once

#include <list>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <string_view>

#include "checked_call.hpp"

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
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->key == key && entry->name == name && is_same(entry->prepared) &&
          entry->prepared.kernel->fits(call)) {
        entries_.splice(entries_.begin(), entries_, entry);
        return entry->prepared;
      }
    }
    make_room();
    return entries_.emplace_front(Entry{key, std::string(name), prepare()}).prepared;
  }

 private:
  static constexpr std::size_t most_entries = 256;
  static constexpr std::int64_t most_bytes = 16 << 20;

  struct Entry {
    std::uint64_t key;
    std::string name;
    Prepared prepared;
  };

  void make_room() {
    std::int64_t bytes = 0;
    std::size_t kept = 0;
    std::erase_if(entries_, [&](const Entry& entry) {
      bytes += entry.prepared.kernel->footprint();
      return ++kept >= most_entries || bytes > most_bytes;
    });
  }

  std::list<Entry> entries_;  ///< The most recently used first.
};

}  // namespace ostraka::detail

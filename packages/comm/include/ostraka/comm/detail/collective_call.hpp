// What every collective call does around its work, so that ranks which differ are found out.
#pragma once

#include <cstdint>
#include <ostraka/comm/mesh.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <string_view>

namespace ostraka::detail {

struct Group;

/// A hash of what a tensor or a call is, which is the same on all ranks of a correct program.
class Fingerprint {
 public:
  constexpr Fingerprint() = default;

  constexpr Fingerprint operator+(std::uint64_t part) const {
    return Fingerprint(hash_in(value_, static_cast<std::int64_t>(part)));
  }
  constexpr Fingerprint operator+(Fingerprint part) const { return *this + part.value_; }
  constexpr Fingerprint operator+(std::string_view text) const {
    std::uint64_t hash = text.size();
    for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
    return *this + hash;
  }

  constexpr std::uint64_t value() const { return value_; }
  friend constexpr bool operator==(Fingerprint, Fingerprint) = default;

 private:
  explicit constexpr Fingerprint(std::uint64_t value) : value_(value) {}

  std::uint64_t value_ = 0;
};

/// While it lives, every message carries its fingerprint. Calls within another keep that one's,
/// since their tensors may be a rank's own choice of scratch.
class CallScope {
 public:
  explicit CallScope(Fingerprint call) {
    if (depth_++ == 0) current_ = call;
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    if (--depth_ == 0) current_ = {};
  }

  static Fingerprint current() { return current_; }
  static bool is_nested() { return depth_ > 1; }

  /// For an exception that is leaving the call. A rank cannot know whether the others meet it too,
  /// so it counts it, and its later messages pair only with those of ranks that count as many.
  void count_error(const Mesh& first, const Mesh& second) const noexcept;
  void count_error(const Group& group) const noexcept;

 private:
  static Fingerprint current_;
  static int depth_;
};

/// Runs the work of a call that is collective over the members of both meshes.
template <class Work>
decltype(auto) collectively(const Mesh& first, const Mesh& second, Fingerprint call,
                            const Work& work) {
  const CallScope scope(call);
  try {
    return work();
  } catch (...) {
    scope.count_error(first, second);
    throw;
  }
}

template <class Work>
decltype(auto) collectively(const Mesh& mesh, Fingerprint call, const Work& work) {
  return collectively(mesh, mesh, call, work);
}

template <class Work>
decltype(auto) collectively(const Group& group, Fingerprint call, const Work& work) {
  const CallScope scope(call);
  try {
    return work();
  } catch (...) {
    scope.count_error(group);
    throw;
  }
}

}  // namespace ostraka::detail

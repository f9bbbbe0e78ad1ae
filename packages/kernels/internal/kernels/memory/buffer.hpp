#pragma once

#include <memory>
#include <ostraka/kernels/detail/memory.hpp>
#include <ostraka/sharding/error.hpp>
#include <string>

namespace ostraka::detail {

inline std::string in_quotes(const std::string& label) {
  return label.empty() ? "an unlabelled View" : "'" + label + "'";
}

/// Callers that know what the memory was for add a better remedy.
class OutOfMemory : public Error {
 public:
  explicit OutOfMemory(const std::string& problem, const std::string& remedy = "use more ranks")
      : Error(problem + "; " + remedy), problem_(problem) {}

  const char* problem() const { return problem_.what(); }

 private:
  Error problem_;
};

/// Uninitialised memory. Throws `OutOfMemory`, naming the label, if there is not enough.
Allocation allocate_bytes(const Memory& memory, const std::string& label, std::int64_t bytes);

void fill_with_zeros(const Memory& memory, std::byte* data, std::int64_t bytes);

/// Memory for the library's own use. It is freed when Kokkos is finalized, if not before, so its
/// holder may outlive Kokkos.
class Buffer {
 public:
  Buffer(const Memory& memory, const std::string& label, std::int64_t bytes);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::byte* data() const { return allocation_.data; }
  std::int64_t bytes() const { return bytes_; }

  /// Keeps the memory for as long as the process lives.
  void leak();
  /// Shares the memory with a View.
  const Tracker& tracker() const { return allocation_.tracker; }

  /// Throws `Error` unless Kokkos is running. Sees to it that all buffers are freed when Kokkos is
  /// finalized, after the hooks that are pushed later.
  static void free_all_at_finalize();

 private:
  Allocation allocation_;
  std::int64_t bytes_;
};

}  // namespace ostraka::detail

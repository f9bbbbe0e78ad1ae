// Stands in for the C library's file calls, in the program that links or preloads file_calls.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace ostraka::test {

struct FileCall {
  std::string_view name;
  bool changes = false;  ///< Whether it changes a file or a folder, or syncs one.
  int descriptor = -1;
  std::int64_t offset = 0;  ///< Of a read or a write, like the bytes.
  std::int64_t bytes = 0;
};

struct FileCallHook {
  std::string folder;  ///< Calls on files outside it go straight through.
  /// Returns the `errno` with which the call is to fail, or zero. Its own calls are not shown to
  /// it.
  std::function<int(const FileCall&)> before;
  bool looks_like_nfs = false;
};

/// For this thread's calls; null for none. No test cuts the power, so a hooked sync is skipped.
void set_file_call_hook(const FileCallHook* hook);

}  // namespace ostraka::test

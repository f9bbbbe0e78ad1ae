// Preloaded into a rank, it interrupts the INTERRUPT_AT-th call that changes a file under
// INTERRUPT_FOLDER: by SIGKILL, or with INTERRUPT_FULL set, as a full disk would.
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

/// Whether the call is to fail.
bool interrupted(const std::string& path) {
  static int calls = 0;
  const char *folder = std::getenv("INTERRUPT_FOLDER"), *at = std::getenv("INTERRUPT_AT");
  if (!path.starts_with(folder) || ++calls != std::atoi(at)) return false;
  if (std::getenv("INTERRUPT_FULL") == nullptr) raise(SIGKILL);
  errno = ENOSPC;
  return true;
}

bool interrupted(int descriptor) {
  std::error_code error;
  return interrupted(
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error));
}

template <class Result = int, class... Arguments>
Result pass_on(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

extern "C" {

ssize_t pwrite(int file, const void* data, size_t bytes, off_t offset) {
  // Half of the data gets there first, as may happen in earnest.
  pass_on<ssize_t>("pwrite", file, data, bytes / 2, offset);
  return interrupted(file) ? -1 : pass_on<ssize_t>("pwrite", file, data, bytes, offset);
}

int fsync(int file) { return interrupted(file) ? -1 : pass_on("fsync", file); }

int rename(const char* from, const char* to) noexcept {
  return interrupted(to) ? -1 : pass_on("rename", from, to);
}

int unlink(const char* path) noexcept { return interrupted(path) ? -1 : pass_on("unlink", path); }
}

#undef _FORTIFY_SOURCE  // It defines some of these functions inline.

#include "file_calls.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <utility>

namespace {

using ostraka::test::FileCall;

thread_local const ostraka::test::FileCallHook* hook = nullptr;

/// A null path stands for the call's descriptor.
bool is_hooked(const FileCall& call, const char* path) {
  if (hook == nullptr) return false;
  if (path != nullptr) return std::string_view(path).starts_with(hook->folder);
  const std::string link = "/proc/self/fd/" + std::to_string(call.descriptor);
  char target[4096]{};
  return readlink(link.c_str(), target, sizeof target - 1) > 0 && is_hooked(call, target);
}

int error_for(const FileCall& call, const char* path) {
  const int before = errno;
  int error = 0;
  if (is_hooked(call, path)) {
    const auto* paused = std::exchange(hook, nullptr);
    error = paused->before(call);
    hook = paused;
  }
  errno = before;
  return error;
}

template <class Result = int, class... Arguments>
Result pass_on(std::string_view name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name.data()))(arguments...);
}

int failure(int error) {
  errno = error;
  return -1;
}

template <class Result = int, class... Arguments>
Result make(const FileCall& call, const char* path, Arguments... arguments) {
  const int error = error_for(call, path);
  return error != 0 ? failure(error) : pass_on<Result>(call.name, arguments...);
}

}  // namespace

void ostraka::test::set_file_call_hook(const FileCallHook* next) { hook = next; }

extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0;
  const mode_t mode = creates || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return make({"open", creates}, path, path, flags, mode);
}

ssize_t pread(int file, void* to, size_t bytes, off_t offset) {
  return make<ssize_t>({"pread", false, file, offset, std::int64_t(bytes)}, nullptr, file, to,
                       bytes, offset);
}

ssize_t pwrite(int file, const void* data, size_t bytes, off_t offset) {
  const FileCall call{"pwrite", true, file, offset, std::int64_t(bytes)};
  // Half of the data gets there first, as may happen in earnest.
  if (is_hooked(call, nullptr)) pass_on<ssize_t>("pwrite", file, data, bytes / 2, offset);
  return make<ssize_t>(call, nullptr, file, data, bytes, offset);
}

/// libzip reads through a stream.
size_t fread(void* to, size_t size, size_t count, FILE* stream) {
  const auto read = pass_on<size_t>("fread", to, size, count, stream);
  return error_for({"fread", false, fileno(stream), 0, std::int64_t(read * size)}, nullptr) != 0
             ? 0
             : read;
}

int fsync(int file) {
  const FileCall call{"fsync", true, file};
  if (!is_hooked(call, nullptr)) return pass_on("fsync", file);
  const int error = error_for(call, nullptr);
  return error != 0 ? failure(error) : 0;
}

/// It can fail only after writing, and frees the descriptor even then.
int close(int file) {
  const bool may_fail = hook != nullptr && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const int error = may_fail ? error_for({"close", false, file}, nullptr) : 0;
  const int result = pass_on("close", file);
  return error != 0 ? failure(error) : result;
}

int fstatfs(int file, struct statfs* system) noexcept {
  const FileCall call{"fstatfs", false, file};
  const int result = make(call, nullptr, file, system);
  if (is_hooked(call, nullptr) && hook->looks_like_nfs) system->f_type = NFS_SUPER_MAGIC;
  return result;
}

int fallocate(int file, int mode, off_t offset, off_t bytes) {
  return make({"fallocate", true, file}, nullptr, file, mode, offset, bytes);
}

int ftruncate(int file, off_t bytes) noexcept {
  return make({"ftruncate", true, file}, nullptr, file, bytes);
}

int unlinkat(int folder, const char* name, int flags) noexcept {
  return make({"unlinkat", true, folder}, folder == AT_FDCWD ? name : nullptr, folder, name, flags);
}

int flock(int file, int kind) noexcept { return make({"flock", false, file}, nullptr, file, kind); }
int stat(const char* path, struct stat* to) noexcept { return make({"stat"}, path, path, to); }
int lstat(const char* path, struct stat* to) noexcept { return make({"lstat"}, path, path, to); }
int rename(const char* from, const char* to) noexcept {
  return make({"rename", true}, to, from, to);
}
int chmod(const char* path, mode_t mode) noexcept {
  return make({"chmod", true}, path, path, mode);
}
int mkdir(const char* path, mode_t mode) noexcept {
  return make({"mkdir", true}, path, path, mode);
}
int rmdir(const char* path) noexcept { return make({"rmdir", true}, path, path); }
int unlink(const char* path) noexcept { return make({"unlink", true}, path, path); }
int remove(const char* path) noexcept { return make({"remove", true}, path, path); }

// HDF5 calls these by the names that they have for large files.
#ifndef __HIP_DEVICE_COMPILE__
int open64(const char*, int, ...) __attribute__((alias("open")));
ssize_t pread64(int, void*, size_t, off64_t) __attribute__((alias("pread")));
ssize_t pwrite64(int, const void*, size_t, off64_t) __attribute__((alias("pwrite")));
int ftruncate64(int, off64_t) noexcept __attribute__((alias("ftruncate")));
#endif
}

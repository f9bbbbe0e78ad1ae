// The library locks each file that it opens, and gives up where the file system has no locks.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "library.hpp"

namespace ostraka::detail::h5 {
namespace {

/// Why a reader cannot lock the file; zero if it can, or if it cannot even open it.
int lock_error(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return 0;
  const int error = ::flock(descriptor, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
  ::close(descriptor);
  return error;
}

Id access_without_locks() {
  Id access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7)
  checked(H5Pset_file_locking(access, false, true));
#endif
  return access;
}

}  // namespace

Id open_for_reading(const std::string& path) {
  try {
    // Where there are locks, they keep a reader from a file that is half written.
    return Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  } catch (const Failure&) {
    const int error = lock_error(path);
    if (error == 0) throw;
    if (error == EWOULDBLOCK) throw Failure("another program has it open for writing", true);
  }
  return Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access_without_locks()));
}

}  // namespace ostraka::detail::h5

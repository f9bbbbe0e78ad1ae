#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/shared_region.hpp>
#include <random>
#include <sstream>

namespace ostraka::detail {
namespace {

constexpr std::string_view sharing = "sharing memory";

std::string file_name(std::uint64_t id) { return "/ostraka-" + std::to_string(id); }

std::uint64_t random_id() {
  std::random_device entropy;
  return (std::uint64_t{entropy()} << 32U) | entropy();
}

/// A file that has a name only until the other ranks have mapped it, and is empty until then.
class NewFile {
 public:
  NewFile()
      : id_(random_id()),
        descriptor_(shm_open(file_name(id_).c_str(), O_CREAT | O_EXCL | O_RDWR, 0600)),
        named_(descriptor_ >= 0) {}
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile() {
    unlink();
    if (descriptor_ >= 0) close(descriptor_);
  }

  std::uint64_t id() const { return id_; }

  void unlink() {
    if (named_) shm_unlink(file_name(id_).c_str());
    named_ = false;
  }

  /// Touching a page that the file system cannot supply would be a SIGBUS, so all are taken now.
  bool reserve(std::int64_t bytes) const {
    // Growing a file past the process's limit would be a signal too.
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(bytes) > limit.rlim_cur)
      return false;
#ifdef __linux__
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(descriptor_, 0, bytes);
    return error == 0;
#else
    return ftruncate(descriptor_, bytes) == 0;
#endif
  }

 private:
  std::uint64_t id_;
  int descriptor_;
  bool named_;
};

std::byte* map_file(std::uint64_t id, std::int64_t bytes) {
  const int descriptor = shm_open(file_name(id).c_str(), O_RDWR, 0);
  if (descriptor < 0) return nullptr;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  return data == MAP_FAILED ? nullptr : static_cast<std::byte*>(data);
}

bool all_succeed(const Group& group, bool success) {
  return gather_records(group, sharing, success ? "" : "failed", 1).empty();
}

}  // namespace

std::shared_ptr<SharedRegion> SharedRegion::create(const Group& group, std::int64_t bytes) {
  bytes = std::max<std::int64_t>(bytes, 1);
  // No file is named until every rank is here, so a job that is killed while it waits leaves none.
  all_succeed(group, true);
  NewFile file;
  const std::string mine = std::to_string(file.id()) + " " + std::to_string(bytes);
  auto region = std::make_shared<SharedRegion>();
  bool mapped = true;
  for (const auto& [position, record] : gather_records(group, sharing, mine)) {
    Part part;
    std::istringstream(record) >> part.id >> part.bytes;
    part.data = map_file(part.id, part.bytes);
    mapped = mapped && part.data != nullptr;
    if (part.data != nullptr) region->parts_[group.ranks[position]] = part;
  }
  mapped = all_succeed(group, mapped);
  file.unlink();
  return mapped && all_succeed(group, file.reserve(bytes)) ? region : nullptr;
}

SharedRegion::~SharedRegion() {
  for (const auto& [rank, part] : parts_) munmap(part.data, part.bytes);
}

const SharedRegion::Part* SharedRegion::part(int comm_rank) const {
  const auto found = parts_.find(comm_rank);
  return found == parts_.end() ? nullptr : &found->second;
}

}  // namespace ostraka::detail

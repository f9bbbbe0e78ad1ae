// Preloaded into a rank, it acts on the file calls under INTERRUPT_FOLDER as INTERRUPT_BY says:
//   kill, full   the INTERRUPT_AT-th call that changes a file gets SIGKILL, or finds the disk full
//   no-locks     every lock fails, as on Cray's DVS
//   counting     at the end, the bytes that were read go to standard error
#include <signal.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "file_calls.hpp"

namespace {

using namespace ostraka::test;

class Interrupter {
 public:
  Interrupter() { set_file_call_hook(&hook_); }
  ~Interrupter() {
    set_file_call_hook(nullptr);
    if (mode_ == "counting") std::fprintf(stderr, "read %lld bytes\n", bytes_read_);
  }

 private:
  int before(const FileCall& call) {
    constexpr int not_supported = 524;  // The kernel's own, which has no name in C.
    if (call.name.ends_with("read")) bytes_read_ += call.bytes;
    if (mode_ == "no-locks" && call.name == "flock") return not_supported;
    if (!call.changes || --calls_left_ != 0) return 0;
    std::fputs("interrupted\n", stderr);
    if (mode_ == "kill") raise(SIGKILL);
    return ENOSPC;
  }

  const std::string mode_ = std::getenv("INTERRUPT_BY");
  int calls_left_ = std::atoi(std::getenv("INTERRUPT_AT"));
  long long bytes_read_ = 0;
  const FileCallHook hook_{std::getenv("INTERRUPT_FOLDER"),
                           [this](const FileCall& call) { return before(call); }};
};

Interrupter interrupter;

}  // namespace

#include <ostraka/view/request.hpp>

#include "engine/call.hpp"

namespace ostraka {

Request::Request(std::shared_ptr<detail::Pending> move) : move_(std::move(move)) {
  move_->requested = true;
}

Request& Request::operator=(Request&& other) noexcept {
  if (this != &other) {
    drop();
    move_ = std::move(other.move_);
  }
  return *this;
}

Request::~Request() { drop(); }

void Request::drop() noexcept {
  if (!move_) return;
  move_->requested = false;
  move_->drop();
  move_.reset();
}

bool Request::test() {
  const detail::ProfiledRegion region("ostraka::test");
  detail::advance_open_transfers();
  if (move_ && move_->test()) drop();
  return !move_;
}

void Request::wait() {
  const detail::ProfiledRegion region("ostraka::wait");
  detail::advance_open_transfers();
  if (move_) move_->wait();
  drop();
}

void Request::wait_for(const Kokkos::DefaultExecutionSpace& exec) {
  const detail::ProfiledRegion region("ostraka::wait");
  detail::advance_open_transfers();
  if (move_) move_->wait(exec);
  drop();
}

}  // namespace ostraka

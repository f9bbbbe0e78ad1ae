#include "table_ring.hpp"

#include <concepts>
#include <type_traits>
#include <utility>

namespace ostraka::detail {
namespace {

constexpr std::size_t most_readers = 64;

/// Early versions of Kokkos cannot compare instances, but those without state are all the same.
template <class Exec>
bool known_to_be_same(const Exec& a, const Exec& b) {
  if constexpr (std::equality_comparable<Exec>) {
    return a == b;
  } else {
    return std::is_empty_v<Exec>;
  }
}

}  // namespace

TableRing::TableRing(std::size_t bytes)
    : written_(Kokkos::view_alloc("ostraka::tables", Kokkos::WithoutInitializing), bytes) {
  if (has_device) {
    copied_ = decltype(copied_)(Kokkos::view_alloc("ostraka::tables", Kokkos::WithoutInitializing),
                                bytes);
  }
  readers_.reserve(most_readers);
}

std::byte* TableRing::on_host(std::size_t offset) const {
  return reinterpret_cast<std::byte*>(written_.data()) + offset;
}

const std::byte* TableRing::on_device(std::size_t offset) const {
  return reinterpret_cast<const std::byte*>(has_device ? copied_.data() : written_.data()) + offset;
}

std::size_t TableRing::take(std::size_t bytes) { return std::exchange(end_, end_ + bytes); }

void TableRing::publish(const Exec& exec) {
  remember(exec);
  const std::pair range(std::exchange(published_, end_), end_);
  if (has_device) {
    Kokkos::deep_copy(exec, Kokkos::subview(copied_, range), Kokkos::subview(written_, range));
  }
}

void TableRing::forget(const Exec& exec, void (*wait)()) {
  std::erase_if(readers_, [&](const Exec& reader) { return known_to_be_same(reader, exec); });
  if (wait != nullptr && wait_for_others_ != fence_everything) wait_for_others_ = wait;
  if (readers_.empty() && wait_for_others_ == nullptr && published_ == end_) published_ = end_ = 0;
}

void TableRing::wrap() {
  wait_for_readers();
  published_ = end_ = 0;
}

void TableRing::remember(const Exec& exec) {
  for (const Exec& reader : readers_) {
    if (known_to_be_same(reader, exec)) return;
  }
  if (readers_.size() == most_readers) wait_for_readers();
  readers_.push_back(exec);
}

void TableRing::wait_for_readers() {
  if (wait_for_others_ != nullptr) std::exchange(wait_for_others_, nullptr)();
  for (const Exec& reader : readers_) fence(reader);
  readers_.clear();
}

}  // namespace ostraka::detail

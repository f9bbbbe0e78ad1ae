#include "dispatch_sheet.hpp"

#include <algorithm>
#include <stdexcept>

namespace ostraka::test {
namespace {

template <class Work>
void visit_type(ElementType type, const Work& work) {
  if (type == element_type_of<float>) return work(float{});
  if (type == element_type_of<double>) return work(double{});
  if (type == element_type_of<float16>) return work(float16{});
  if (type == element_type_of<bfloat16>) return work(bfloat16{});
  if (type == element_type_of<std::int32_t>) return work(std::int32_t{});
  work(std::int64_t{});
}

}  // namespace

Sheet::Sheet(ElementType type, std::int64_t rows, std::int64_t columns, Strides strides,
             bool on_host)
    : on_host_(on_host) {
  Kokkos::LayoutStride layout(rows, columns, columns, 1);
  if (strides == Strides::left) layout = Kokkos::LayoutStride(rows, 1, columns, rows + 1);
  if (strides == Strides::padded) layout = Kokkos::LayoutStride(rows, columns + 3, columns, 1);
  if (strides == Strides::spaced) layout = Kokkos::LayoutStride(rows, 2 * columns, columns, 2);
  const std::size_t span = std::max(rows * layout.stride[0], columns * layout.stride[1]) + 1;
  host_ = Kokkos::View<char*, Kokkos::HostSpace>("host", span * type.bytes);
  if (!on_host) device_ = Kokkos::View<char*>("device", span * type.bytes);
  visit_type(type, [&]<class T>(T /*type*/) {
    T* const host = reinterpret_cast<T*>(host_.data());
    std::fill_n(host, span, static_cast<T>(blank));
    view_ = Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::HostSpace>(host, layout);
    if (on_host) return;
    view_ = Kokkos::View<T**, Kokkos::LayoutStride>(reinterpret_cast<T*>(device_.data()), layout);
  });
  set({});
}

std::int64_t Sheet::offset_of(std::int64_t element) const {
  return element / view_.columns * view_.row_stride + element % view_.columns * view_.column_stride;
}

const Sheet& Sheet::set(const Numbers& numbers) const {
  visit_type(view_.type, [&]<class T>(T /*type*/) {
    T* const host = reinterpret_cast<T*>(host_.data());
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
      host[offset_of(i)] = static_cast<T>(numbers[i]);
    }
  });
  if (!on_host_) Kokkos::deep_copy(device_, host_);
  return *this;
}

Numbers Sheet::read(std::int64_t rows) const {
  detail::fence_everything();
  if (!on_host_) Kokkos::deep_copy(host_, device_);
  Numbers memory;
  visit_type(view_.type, [&]<class T>(T /*type*/) {
    const T* const host = reinterpret_cast<T*>(host_.data());
    memory.assign(host, host + host_.size() / sizeof(T));
  });
  Numbers numbers(rows * view_.columns);
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = std::exchange(memory[offset_of(i)], blank);
  }
  if (std::count(memory.begin(), memory.end(), blank) != std::ssize(memory)) {
    throw std::logic_error("memory outside the rows was written");
  }
  return numbers;
}

Numbers rounded(ElementType type, Numbers numbers) {
  visit_type(type, [&]<class T>(T /*type*/) {
    for (double& number : numbers) number = static_cast<double>(static_cast<T>(number));
  });
  return numbers;
}

}  // namespace ostraka::test

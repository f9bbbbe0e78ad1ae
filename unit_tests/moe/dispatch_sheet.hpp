#pragma once

#include <ostraka/moe/dispatcher.hpp>
#include <vector>

namespace ostraka::test {

/// A row-major matrix of the serial reference.
using Numbers = std::vector<double>;

enum class Strides { right, left, padded, spaced };

/// A View of two dims whose type, strides and memory space are picked at run time.
class Sheet {
 public:
  /// What all of the memory holds at first, gaps included.
  static constexpr double blank = 77;

  Sheet(ElementType type, std::int64_t rows, std::int64_t columns, Strides strides = Strides::right,
        bool on_host = false);

  operator const detail::Matrix&() const { return view_; }

  /// Sets the first elements, row by row.
  const Sheet& set(const Numbers& numbers) const;
  /// The first `rows` rows. Throws if anything else is not blank.
  Numbers read(std::int64_t rows) const;
  Numbers read() const { return read(view_.rows); }

 private:
  std::int64_t offset_of(std::int64_t element) const;

  detail::Matrix view_;
  Kokkos::View<char*> device_;
  Kokkos::View<char*, Kokkos::HostSpace> host_;
  bool on_host_;
};

/// What is left of the numbers in a narrower type.
Numbers rounded(ElementType type, Numbers numbers);

}  // namespace ostraka::test

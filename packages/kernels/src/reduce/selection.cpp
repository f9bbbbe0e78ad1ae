#include <cmath>

#include "kernels/reduce/lines.hpp"
#include "kernels/types/arithmetic.hpp"

namespace ostraka::detail {

/// The best k so far, as a heap whose root is the worst of them.
class BestOf {
 public:
  KOKKOS_FUNCTION BestOf(Candidate* list, std::int64_t k) : list_(list), k_(k) {
    for (std::int64_t i = 0; i < k; ++i) list[i] = {};
  }

  KOKKOS_FUNCTION void offer(const Candidate& candidate) {
    if (!candidate.beats(worst_)) return;
    sink(candidate, k_);
    worst_ = list_[0];
  }

  KOKKOS_FUNCTION void sort() {
    for (std::int64_t size = k_ - 1; size > 0; --size) {
      const Candidate last = list_[size];
      list_[size] = list_[0];
      sink(last, size);
    }
  }

 private:
  /// In the root's place.
  KOKKOS_FUNCTION void sink(const Candidate& candidate, std::int64_t size) {
    std::int64_t at = 0;
    for (std::int64_t child = 1; child < size; at = child, child = 2 * child + 1) {
      if (child + 1 < size && list_[child].beats(list_[child + 1])) ++child;
      if (!candidate.beats(list_[child])) break;
      list_[at] = list_[child];
    }
    list_[at] = candidate;
  }

  Candidate* list_;
  std::int64_t k_;
  Candidate worst_;
};

template <class T>
struct SelectInParts {
  /// Keys are in the order of the numbers.
  static KOKKOS_FUNCTION std::uint64_t key_of(T element) {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
    if constexpr (std::is_integral_v<T>) {
      return std::uint64_t(std::int64_t{element}) ^ sign;
    } else {
      const double number = convert<double>(element) + 0.0;  // -0 ties with 0.
      const auto bits = same_bits<std::uint64_t>(number);
      return is_nan(number) ? ~std::uint64_t{0} : (bits & sign) != 0 ? ~bits : bits | sign;
    }
  }

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t line = task / parts, part = task % parts;
    Offsets at;
    across.locate(at, line, 0, across.size);
    BestOf best(lists + task * k, k);
    for (std::int64_t i = part; i < length; i += parts) {
      best.offer({key_of(from[at[1] + i * stride]) ^ flip, i});
    }
    best.sort();
  }

  const T* from;
  DeviceWalk across;
  std::int64_t stride, length, parts, k;
  std::uint64_t flip;
  Candidate* lists;
};

struct SelectAmongParts {
  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    BestOf best(lists + line * k, k);
    for (std::int64_t i = 0; i < parts * k; ++i) best.offer(of_parts[line * parts * k + i]);
    best.sort();
  }

  const Candidate* of_parts;
  std::int64_t parts, k;
  Candidate* lists;
};

struct MergeLists {
  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    const Candidate *left = a + line * k, *right = b + line * k;
    for (std::int64_t i = 0; i < k; ++i) {
      const Candidate next = merged[line * k + i] = right->beats(*left) ? *right : *left;
      if (left->index == next.index) ++left;
      if (right->index == next.index) ++right;
    }
  }

  const Candidate *a, *b;
  std::int64_t k;
  Candidate* merged;
};

struct WriteIndices {
  KOKKOS_FUNCTION void operator()(std::int64_t number) const {
    Offsets at;
    across.locate(at, number / k, 0, across.size);
    to[at[0] + number % k * stride] = lists[number].index;
  }

  const Candidate* lists;
  DeviceWalk across;
  std::int64_t stride, k;
  std::int64_t* to;
};

/// One thread goes through the lists of all parts, so they are as many as each is longer than k.
std::int64_t Selection::count_parts(const Lines& lines, bool on_device) const {
  return lines.count_parts(on_device,
                           std::int64_t(std::sqrt(double(lines.along.extent * k_))) + 32);
}

void Selection::reserve(const Lines& lines, bool on_device) {
  const std::int64_t parts = count_parts(lines, on_device);
  if (parts > 1) parts_.reserve<Candidate>(parts * lines.count * k_);
}

void Selection::select(const Launcher& launcher, const Lines& lines, bool largest,
                       Candidate* lists) {
  reserve(lines, launcher.on_device());
  const std::int64_t parts = count_parts(lines, launcher.on_device());
  Candidate* const of_parts = parts > 1 ? parts_.reserve<Candidate>(0) : lists;
  with_type_of<kinds::ordered | kinds::short_floats>(lines.from.type, [&]<class T>(TypeTag<T>) {
    launcher.for_each("ostraka::topk", lines.count * parts, lines.along.extent * sizeof(Candidate),
                      SelectInParts<T>{reinterpret_cast<const T*>(lines.from.data), lines.across,
                                       lines.along.stride[1], lines.along.extent, parts, k_,
                                       largest ? 0 : ~std::uint64_t{0}, of_parts});
  });
  if (parts > 1)
    launcher.for_each("ostraka::topk", lines.count, 0,
                      SelectAmongParts{of_parts, parts, k_, lists});
}

void Selection::merge(const Launcher& launcher, std::int64_t lines, const Candidate* a,
                      const Candidate* b, Candidate* merged) const {
  launcher.for_each("ostraka::topk", lines, 3 * k_ * sizeof(Candidate),
                    MergeLists{a, b, k_, merged});
}

void Selection::write_indices(const Launcher& launcher, const Lines& lines,
                              const Candidate* lists) const {
  launcher.for_each("ostraka::topk", lines.count * k_, 2 * sizeof(Candidate),
                    WriteIndices{lists, lines.across, lines.along.stride[0], k_,
                                 reinterpret_cast<std::int64_t*>(lines.to.data)});
}

}  // namespace ostraka::detail

// The inner loops of a fused pass.
#pragma once

#include <array>

#include "shuffles.hpp"
#include "update.hpp"

namespace ostraka::detail::local::OSTRAKA_ISA {

template <class T, Access Inputs>
class PlaneLoops {
 public:
  /// The lanes are elements of C.
  OSTRAKA_TARGET static void combine(const Plane& plane, const Arguments& arguments) {
    const PlaneLoops loops(plane, arguments);
    const bool streaming = plane.streaming && !loops.update_.reads_result();
    Place row = start(arguments);
    if constexpr (!strided) {
      const bool plain =
          plane.lanes.stride[tensor_c] == 1 && !streaming && !loops.update_.reads_result();
      if (plain && plane.terms.extent == 1) return loops.template write_rows<1>(row);
      if (plain && plane.terms.extent == 2) return loops.template write_rows<2>(row);
    }
    for (std::int64_t r = loops.rows_.extent; r > 0; --r, row = loops.rows_.after(row)) {
      if (streaming && loops.stream_row(row)) continue;
      loops.combine_row(row, loops.lanes_.extent);
    }
  }

  /// The lanes are terms of one element of C.
  OSTRAKA_TARGET static void reduce(const Plane& plane, const Arguments& arguments) {
    const PlaneLoops loops(plane, arguments);
    Place row = start(arguments);
    std::int64_t left = loops.rows_.extent;
    if constexpr (!strided && Inputs != Access::contiguous_scaled) {
      if (plane.terms.extent == 1 && sums_adjoin(plane.lanes, plane.rows, !alone)) {
        for (; left >= width; left -= width, row = loops.rows_.after(row, width)) {
          loops.update_.contiguous(loops.short_sums(row), row.c);
        }
      }
    }
    for (; left > 0; --left, row = loops.rows_.after(row)) loops.reduce_row(row);
  }

 private:
  using Real = typename T::Real;
  static constexpr int width = T::lanes;
  static constexpr int line = line_bytes / T::bytes;
  static constexpr bool alone =
      Inputs == Access::contiguous_alone || Inputs == Access::strided_alone;
  static constexpr bool strided = Inputs == Access::strided_alone || Inputs == Access::strided_pair;

  struct Place {
    const Real* a;
    const Real* b;
    Real* c;
  };

  struct Steps {
    std::int64_t extent, a, b, c;

    OSTRAKA_VECTOR_INLINE explicit Steps(const Loop& loop)
        : extent(loop.extent),
          a(loop.stride[tensor_a] * T::parts),
          b(alone ? 0 : loop.stride[tensor_b] * T::parts),
          c(loop.stride[tensor_c] * T::parts) {}
    OSTRAKA_VECTOR_INLINE Place after(Place place, std::int64_t steps = 1) const {
      return {place.a + steps * a, place.b + steps * b, place.c + steps * c};
    }
  };

  OSTRAKA_VECTOR_INLINE PlaneLoops(const Plane& plane, const Arguments& arguments)
      : lanes_(plane.lanes),
        terms_(plane.terms),
        rows_(plane.rows),
        update_(arguments),
        sign_a_(Real(plane.conjugate[tensor_a] ? -1 : 1)),
        sign_b_(Real(plane.conjugate[tensor_b] ? -1 : 1)),
        // Adding to -0 changes nothing, so a copy keeps the signs of its zeros.
        zero_(alone && plane.terms.extent > 0 ? Real(-0.0) : Real(0)) {
    if constexpr (!strided) {  // As constants, they fold into the addresses.
      lanes_.a = T::parts;
      lanes_.b = Inputs == Access::contiguous_pair ? T::parts : 0;
    }
  }

  OSTRAKA_VECTOR_INLINE static Place start(const Arguments& arguments) {
    return {reinterpret_cast<const Real*>(arguments.a), reinterpret_cast<const Real*>(arguments.b),
            reinterpret_cast<Real*>(arguments.c)};
  }

  template <int N>
  OSTRAKA_VECTOR_INLINE Pack<T, N> add_term(Pack<T, N> sum, Place at) const {
    using P = Pack<T, N>;
    const P a = (strided ? P::gather(at.a, lanes_.a) : P::load(at.a)).with_imaginary_sign(sign_a_);
    if constexpr (alone) {
      return sum.plus(a);
    } else if constexpr (Inputs == Access::contiguous_scaled) {
      return sum.plus_product(a, P::repeat(at.b).with_imaginary_sign(sign_b_));
    } else {
      const P b = strided ? P::gather(at.b, lanes_.b) : P::load(at.b);
      return sum.plus_product(a, b.with_imaginary_sign(sign_b_));
    }
  }

  /// Works out `Count` packs of C in registers, and returns the place after them.
  template <int N, int Count, bool Streaming = false>
  OSTRAKA_VECTOR_INLINE Place combine_packs(Place first) const {
    std::array<Pack<T, N>, Count> sums;
    for (auto& sum : sums) sum = Pack<T, N>::of(zero_, zero_);
    Place term = first;
    for (std::int64_t k = terms_.extent; k > 0; --k, term = terms_.after(term)) {
      for (int i = 0; i < Count; ++i) sums[i] = add_term(sums[i], lanes_.after(term, i * N));
    }
    for (int i = 0; i < Count; ++i) {
      if constexpr (Streaming) {
        stream_vector(first.c + i * N * T::parts, update_.scaled(sums[i]).raw);
      } else if (N == 1 || lanes_.c == T::parts) {
        update_.contiguous(sums[i], first.c + i * N * lanes_.c);
      } else {
        update_.strided(sums[i], first.c + i * N * lanes_.c, lanes_.c);
      }
    }
    return lanes_.after(first, Count * N);
  }

  OSTRAKA_VECTOR_INLINE void combine_row(Place at, std::int64_t left) const {
    constexpr int packs = strided ? 2 : 4;
    for (; left >= packs * width; left -= packs * width) at = combine_packs<width, packs>(at);
    for (; left >= width; left -= width) at = combine_packs<width, 1>(at);
    for (; left > 0; --left) at = combine_packs<1, 1>(at);
  }

  /// Few terms and no beta: with nothing to decide, these keep up with the nearest caches.
  template <int Terms>
  OSTRAKA_VECTOR_INLINE void write_rows(Place row) const {
    for (std::int64_t r = rows_.extent; r > 0; --r, row = rows_.after(row)) {
      std::int64_t i = 0;
      for (; i + line <= lanes_.extent; i += line) {
        for (int lane = 0; lane < line; lane += width) write_pack<width, Terms>(row, i + lane);
      }
      if (i == lanes_.extent) continue;
      for (; i + width <= lanes_.extent; i += width) write_pack<width, Terms>(row, i);
      for (int lane = 1; lane < width && i < lanes_.extent; ++lane) write_pack<1, Terms>(row, i++);
    }
  }

  template <int N, int Terms>
  OSTRAKA_VECTOR_INLINE void write_pack(Place row, std::int64_t lane) const {
    auto sum = Pack<T, N>::of(zero_, zero_);
    for (int k = 0; k < Terms; ++k) sum = add_term(sum, lanes_.after(terms_.after(row, k), lane));
    update_.scaled(sum).store(row.c + lane * T::parts);
  }

  /// Streams whole lines only, and declines a short row with ragged ends.
  OSTRAKA_VECTOR_INLINE bool stream_row(Place at) const {
    const auto gap = std::int64_t(-reinterpret_cast<std::uintptr_t>(at.c) % line_bytes);
    std::int64_t left = lanes_.extent;
    const bool ragged = gap != 0 || left % line != 0;
    if (gap % T::bytes != 0 || (ragged && left < 16 * line)) return false;
    for (std::int64_t i = gap / T::bytes; i > 0; --i, --left) at = combine_packs<1, 1>(at);
    for (; left >= line; left -= line) at = combine_packs<width, line / width, true>(at);
    for (; left > 0; --left) at = combine_packs<1, 1>(at);
    return true;
  }

  /// A pack of sums, each of `Length` neighbouring terms.
  template <int Length>
  OSTRAKA_VECTOR_INLINE Pack<T, width> sums_of(Place at) const {
    if constexpr (Length == 1) {
      return add_term(Pack<T, width>::of(0, 0), at);
    } else {
      const auto low = sums_of<Length / 2>(at);
      const auto high = sums_of<Length / 2>(lanes_.after(at, Length / 2 * width));
      return add_pairs(low, high);
    }
  }

  OSTRAKA_VECTOR_INLINE Pack<T, width> short_sums(Place at) const {
    if (lanes_.extent == 2) return sums_of<2>(at);
    if (lanes_.extent == 4) return sums_of<4>(at);
    return lanes_.extent == 8 ? sums_of<8>(at) : sums_of<16>(at);
  }

  OSTRAKA_VECTOR_INLINE void reduce_row(Place row) const {
    constexpr int chains = strided ? 2 : 4;
    std::array<Pack<T, width>, chains> sums;
    for (auto& sum : sums) sum = Pack<T, width>::of(0, 0);
    auto rest = Pack<T, 1>::of(0, 0);
    Place term = row;
    for (std::int64_t k = terms_.extent; k > 0; --k, term = terms_.after(term)) {
      Place at = term;
      std::int64_t left = lanes_.extent;
      for (; left >= chains * width; left -= chains * width) {
        for (int i = 0; i < chains; ++i, at = lanes_.after(at, width)) {
          sums[i] = add_term(sums[i], at);
        }
      }
      for (; left >= width; left -= width, at = lanes_.after(at, width)) {
        sums[0] = add_term(sums[0], at);
      }
      for (; left > 0; --left, at = lanes_.after(at)) rest = add_term(rest, at);
    }
    for (int i = 1; i < chains; ++i) sums[0] = sums[0].plus(sums[i]);
    update_.contiguous(rest.plus(sums[0].total()), row.c);
  }

  Steps lanes_, terms_, rows_;
  Update<T> update_;
  Real sign_a_, sign_b_, zero_;
};

}  // namespace ostraka::detail::local::OSTRAKA_ISA

#include "product.hpp"

#include <utility>

#include "kernels/types/arithmetic.hpp"

#define HWY_TARGET_INCLUDE "simd/product.cpp"
#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ostraka::detail::simd::HWY_NAMESPACE {

constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || !HWY_ARCH_X86;

/// A short column goes in a short vector, since a long one that is partly masked off straddles
/// cache lines. That is rare on SVE, and other vectors are no longer.
constexpr int short_vector_bytes = HWY_TARGET == HWY_AVX3 ? 32 : HWY_MAX_BYTES;

/// `Short` is for matrices whose columns fit one short vector.
template <class T, bool Short = false>
class Product {
 public:
  // The sums leave registers for a column of A and an element of B. Complex ones take twice as
  // many.
  static constexpr int tile_vectors = Short ? 1 : has_32_registers ? 3 : 2;
  static constexpr int tile_columns = (has_32_registers || Short ? 8 : 6) - (is_complex<T> ? 2 : 0);

  static void multiply(const ProductBox& box) {
    if constexpr (!Short && HWY_ARCH_X86) {
      using Other = Product<T, true>;
      const bool panels_fit =
          Other::tile_columns == tile_columns || box.b_panel == tile_columns * box.b_n;
      if (box.m * sizeof(T) <= short_vector_bytes && panels_fit) {
        ProductBox other = box;
        other.b_panel = box.b_panel / tile_columns * Other::tile_columns;
        return Other::multiply(other);
      }
    }
    const T* a = reinterpret_cast<const T*>(box.a);
    const T* b = reinterpret_cast<const T*>(box.b);
    T* c = reinterpret_cast<T*>(box.c);
    for (std::int64_t left = box.batches; left > 0; --left) {
      for (std::int64_t panel = 0, j = 0; j < box.n; ++panel, j += tile_columns) {
        multiply_columns<tile_columns>(box, a, b + panel * box.b_panel, c + j * box.c_n, box.n - j);
      }
      a += box.a_batch, b += box.b_batch, c += box.c_batch;
    }
  }

 private:
  using S = Simd<T, Short ? short_vector_bytes : HWY_MAX_BYTES>;
  using V = typename S::V;

  /// Of a panel of B, in ever narrower tiles if it is the last.
  template <int Columns>
  static HWY_INLINE void multiply_columns(const ProductBox& box, const T* a, const T* b, T* c,
                                          std::int64_t columns) {
    if (columns >= Columns) {
      const std::int64_t tile_rows = tile_vectors * S::lanes();
      for (std::int64_t panel = 0, i = 0; i < box.m; ++panel, i += tile_rows) {
        multiply_rows<tile_vectors, Columns>(box, a + panel * box.a_panel, b, c + i, box.m - i);
      }
      if (Columns == tile_columns) return;
      b += Columns * box.b_n, c += Columns * box.c_n, columns -= Columns;
    }
    if constexpr (Columns > 1)
      multiply_columns<(Columns > 4 ? 4 : Columns / 2)>(box, a, b, c, columns);
  }

  /// Likewise of a panel of A.
  template <int Vectors, int Columns>
  static HWY_INLINE void multiply_rows(const ProductBox& box, const T* a, const T* b, T* c,
                                       std::int64_t rows) {
    const std::int64_t whole = Vectors * S::lanes();
    if (rows >= whole) {
      tile<Vectors, false>(box, a, b, c, 0, std::make_integer_sequence<int, Vectors * Columns>());
      if (Vectors == tile_vectors) return;
      a += whole, c += whole, rows -= whole;
    }
    if constexpr (Vectors > 1) {
      multiply_rows<Vectors - 1, Columns>(box, a, b, c, rows);
    } else if (rows > 0) {
      tile<1, true>(box, a, b, c, rows, std::make_integer_sequence<int, Columns>());
    }
  }

  /// A partial tile has `rows` rows, which are fewer than a vector holds.
  template <int Vectors, bool Partial, int... I>
  static HWY_NOINLINE void tile(const ProductBox& box, const T* a, const T* b, T* c,
                                std::int64_t rows, std::integer_sequence<int, I...> sums) {
    // A shallow tile is over before its own part of C could come, so it fetches a later tile's.
    const T* const coming = c + (box.k >= 64 ? 0 : 256 / sizeof(T));
    if (!Short)
      (__builtin_prefetch(coming + I % Vectors * S::lanes() + I / Vectors * box.c_n, 1), ...);
    sum_tile<Vectors, Partial>(box, a, b, c, rows, sums, (void(I), hn::Zero(typename S::D()))...);
  }

  template <int Vectors, bool Partial, int... I, class... Sums>
  static HWY_INLINE void sum_tile(const ProductBox& box, const T* a, const T* b, T* c,
                                  std::int64_t rows, std::integer_sequence<int, I...> /*sums*/,
                                  Sums... sums) {
    const std::int64_t n = S::lanes(), a_k = box.a_k, b_k = box.b_k, b_n = box.b_n, c_n = box.c_n;
    for (std::int64_t left = box.k; left > 0; --left, a += a_k, b += b_k) {
      ((sums = S::mul_add(load<Partial>(a + I % Vectors * n, rows), b[I / Vectors * b_n], sums)),
       ...);
    }
    const Blend& blend = box.blend;
    if (blend.has_alpha) ((sums = S::mul(sums, blend.alpha.as<T>())), ...);
    if (blend.reads_result && blend.has_beta) {
      const T beta = blend.beta.as<T>();
      ((sums =
            S::mul_add(load<Partial>(c + I % Vectors * n + I / Vectors * c_n, rows), beta, sums)),
       ...);
    } else if (blend.reads_result) {
      ((sums = hn::Add(load<Partial>(c + I % Vectors * n + I / Vectors * c_n, rows), sums)), ...);
    }
    if constexpr (Partial) {
      (S::store_first(sums, c + I * c_n, rows), ...);
    } else {
      (S::store(sums, c + I % Vectors * n + I / Vectors * c_n), ...);
    }
  }

  template <bool Partial>
  static HWY_INLINE V load(const T* from, std::int64_t rows) {
    return Partial ? S::load_first(from, rows) : S::load(from);
  }
};

ProductKernel find_product(ElementType type) {
  ProductKernel found{};
  with_type_of<kinds::numbers>(type, [&]<class T>(TypeTag<T>) HWY_ATTR {
    found = {Product<T>::tile_vectors * Simd<T>::lanes(), Product<T>::tile_columns,
             Product<T>::multiply};
  });
  return found;
}

}  // namespace ostraka::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

OSTRAKA_EXPORT(find_product);

#include <algorithm>
#include <array>
#include <stdexcept>
#include <type_traits>

#include "peers/peers.hpp"

#ifdef HAVE_FFTW
#include <fftw3-mpi.h>
#endif

#ifdef HAVE_SCALAPACK
extern "C" {
void Cblacs_get(int, int, int*);
void Cblacs_gridinit(int*, const char*, int, int);
void pdgemr2d_(const int*, const int*, const double*, const int*, const int*, const int*, double*,
               const int*, const int*, const int*, const int*);
void pdgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
             const double*, const int*, const int*, const int*, const double*, const int*,
             const int*, const int*, const double*, double*, const int*, const int*, const int*);
}
#endif

namespace bench {

#ifdef HAVE_SCALAPACK

void add_scalapack(Race& race, const Check& check, int n, int from_block, int to_block,
                   double* input, double* output) {
  const auto describe = [n](int block, int grid_rows, int grid_cols) {
    int context = 0;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", grid_rows, grid_cols);
    return std::array{1, context, n, n, block, block, 0, 0, n / grid_rows};
  };
  // ScaLAPACK is column-major, so it is handed the transposes.
  const auto from = describe(from_block, 1, 2);
  const auto to = describe(to_block, 2, 1);
  race.add("pdgemr2d", check, [=] {
    const int first = 1;
    pdgemr2d_(&n, &n, input, &first, &first, from.data(), output, &first, &first, to.data(),
              &from[1]);
  });
}

void add_pdgemm(Race& race, const Check& check, int n, const double* a, const double* b,
                double* c) {
  int context = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", 1, 2);
  const std::array halves{1, context, n, n, n / 2, n / 2, 0, 0, n};
  // The transpose of the product is the product of the transposes, the other way round.
  race.add("pdgemm", check, [=] {
    const int first = 1;
    const double one = 1, zero = 0;
    pdgemm_("N", "N", &n, &n, &n, &one, b, &first, &first, halves.data(), a, &first, &first,
            halves.data(), &zero, c, &first, &first, halves.data());
  });
}

#else

void add_scalapack(Race&, const Check&, int, int, int, double*, double*) {}
void add_pdgemm(Race&, const Check&, int, const double*, const double*, double*) {}

#endif

#ifdef HAVE_FFTW

void add_fftw(Race& race, const Check& check, int n, double* input, double* output) {
  fftw_mpi_init();
  const fftw_plan made = fftw_mpi_plan_transpose(n, n, input, output, MPI_COMM_WORLD, FFTW_MEASURE);
  if (made == nullptr) throw std::runtime_error("FFTW made no plan");
  const std::shared_ptr<std::remove_pointer_t<fftw_plan>> plan(made, fftw_destroy_plan);
  race.add("fftw", check, [plan] { fftw_execute(plan.get()); });
}

namespace {

class MeasuredCube final : public FftwCube {
 public:
  MeasuredCube(int n, bool is_real, bool transposed) : n_(n), is_real_(is_real) {
    fftw_mpi_init();
    std::ptrdiff_t first = 0, columns = 0, first_column = 0;
    const std::ptrdiff_t room = fftw_mpi_local_size_3d_transposed(
        n, n, is_real ? n / 2 + 1 : n, MPI_COMM_WORLD, &planes_, &first, &columns, &first_column);
    input_.reset(fftw_alloc_complex(room));
    output_.reset(fftw_alloc_complex(room));
    const unsigned flags = FFTW_MEASURE | (transposed ? FFTW_MPI_TRANSPOSED_OUT : 0);
    plan_.reset(
        is_real ? fftw_mpi_plan_dft_r2c_3d(n, n, n, *input_, output_.get(), MPI_COMM_WORLD, flags)
                : fftw_mpi_plan_dft_3d(n, n, n, input_.get(), output_.get(), MPI_COMM_WORLD,
                                       FFTW_FORWARD, flags));
    if (!plan_) throw std::runtime_error("FFTW made no plan");
  }

  void set(const double* piece) override {
    const std::ptrdiff_t length = is_real_ ? n_ : 2 * n_,
                         pitch = is_real_ ? 2 * (n_ / 2 + 1) : length;
    for (std::ptrdiff_t row = 0; row < planes_ * n_; ++row)
      std::copy_n(piece + row * length, length, *input_ + row * pitch);
  }
  void run() override { fftw_execute(plan_.get()); }
  const double* result() const override { return *output_; }

 private:
  std::ptrdiff_t n_, planes_ = 0;
  bool is_real_;
  std::unique_ptr<fftw_complex, void (*)(void*)> input_{nullptr, fftw_free},
      output_{nullptr, fftw_free};
  std::unique_ptr<fftw_plan_s, void (*)(fftw_plan)> plan_{nullptr, fftw_destroy_plan};
};

}  // namespace

std::shared_ptr<FftwCube> plan_fftw_cube(int n, bool is_real, bool transposed) {
  return std::make_shared<MeasuredCube>(n, is_real, transposed);
}

#else

void add_fftw(Race&, const Check&, int, double*, double*) {}
std::shared_ptr<FftwCube> plan_fftw_cube(int, bool, bool) { return nullptr; }

#endif

}  // namespace bench

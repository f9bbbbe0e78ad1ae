#include "harness/matrix.hpp"

namespace bench {
namespace {

template <class Visit>
void for_each_number(const Block& block, Index cols, Index first, Visit visit) {
  double* element = block.data;
  for (Index r = block.box.r0; r < block.box.r1; ++r) {
    for (Index c = block.box.c0; c < block.box.c1; ++c) {
      visit(*element++, static_cast<double>(first + r * cols + c));
    }
  }
}

}  // namespace

Check numbering_check(const MatrixMove& move, Index first) {
  // The terms of a sum are once and twice the number.
  const double input_factor = move.from == Cut::terms ? move.me + 1 : 1;
  const double output_factor = move.from == Cut::terms ? 3 : 1;
  return {[=] {
            for_each_number(move.in(), move.cols, first,
                            [&](double& x, double number) { x = number * input_factor; });
            std::fill_n(move.output, move.out().box.size(), -1.0);
          },
          [=] {
            bool correct = true;
            for_each_number(move.out(), move.cols, first, [&](double x, double number) {
              correct &= x == number * output_factor;
            });
            return correct;
          }};
}

}  // namespace bench

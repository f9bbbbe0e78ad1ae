// Random contractions against the reference.
#include <algorithm>
#include <cmath>
#include <set>

#include "sample.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

std::int64_t below(Random& random, std::int64_t bound) { return std::int64_t(random() % bound); }

detail::Number random_coefficient(Random& random, std::int64_t usual, ElementType type) {
  if (below(random, 2) == 0) return detail::Number::of(usual);
  const bool complex = type.kind == ElementKind::complex64 || type.kind == ElementKind::complex128;
  if (below(random, 4) == 0) return detail::Number::of(1 - usual);
  return {below(random, 2) == 0 ? -2 : 0.5, complex ? double(below(random, 3) - 1) : 0,
          std::int64_t(random())};
}

/// Extents whose product is at most `volume`.
Extents random_extents(Random& random, std::int64_t labels, double volume) {
  Extents extents;
  for (; labels > 0; --labels) {
    const double fair = std::pow(volume, 1.0 / double(labels));
    const double most = std::min(volume, fair * (below(random, 6) == 0 ? 12 : 2));
    std::int64_t extent = 1 + below(random, std::int64_t(std::max(most, 1.0)));
    if (labels == 1 && below(random, 2) == 0) extent = std::int64_t(std::max(most, 1.0));
    volume /= double(extent);
    extents[char('a' + labels)] = below(random, 60) == 0 ? 0 : extent;
  }
  return extents;
}

void scramble(Stored& tensor, bool is_input, const Extents& extents, Random& random) {
  if (is_input && !tensor.labels.empty() && below(random, 8) == 0) {
    const char letter = tensor.labels[below(random, std::int64_t(tensor.labels.size()))];
    if (below(random, 2) == 0) {
      tensor.broadcast = letter;
    } else if (extents.at(letter) <= 8) {
      tensor.labels += letter;
    }
  }
  if (below(random, 3) != 0) std::shuffle(tensor.labels.begin(), tensor.labels.end(), random);
  tensor.conjugate = is_input && below(random, 3) == 0;
  tensor.padding = below(random, 4) == 0 ? 1 + below(random, 3) : 0;
  tensor.step = below(random, 8) == 0 ? 2 : 1;
}

Sample random_sample(Random& random, std::int64_t least_labels, double volume) {
  Sample sample;
  sample.extents = random_extents(random, least_labels + below(random, 5), volume);
  sample.type = arithmetic_types()[below(random, 6)];
  sample.tensors.resize(below(random, 6) == 0 ? 2 : 3);
  // Bit t says that tensor t has the label. The first three make a matrix product.
  const std::vector<int> of_two{5, 6, 3, 5, 6, 3, 5, 6, 3, 7, 7, 1, 2, 4}, of_one{3, 3, 3, 1, 1, 2};
  const std::vector<int>& memberships = sample.tensors.size() == 3 ? of_two : of_one;
  std::int64_t label = below(random, 3) == 0 ? 3 : 0;
  for (const auto& [letter, extent] : sample.extents) {
    const int members =
        memberships[label < 3 ? label++ : below(random, std::int64_t(memberships.size()))];
    for (std::size_t t = 0; t < sample.tensors.size(); ++t) {
      if ((members >> t & 1) != 0) sample.tensors[t].labels += letter;
    }
  }
  for (Stored& tensor : sample.tensors) {
    scramble(tensor, &tensor != &sample.tensors.back(), sample.extents, random);
  }
  sample.alpha = random_coefficient(random, 1, sample.type);
  sample.beta = random_coefficient(random, 0, sample.type);
  sample.misalignment = below(random, 3);
  return sample;
}

/// Checks random samples, and that each of `kernels` was among those that ran.
void check_random(detail::KernelChoice choice, std::vector<std::string> kernels) {
  Random random(20 + int(choice));
  std::set<std::string> seen;
  for (int i = 0; i < 1500; ++i) seen.insert(check(random_sample(random, 0, 3e3), choice, random));
  for (int i = 0; i < 250; ++i) seen.insert(check(random_sample(random, 2, 3e5), choice, random));
  kernels.insert(kernels.end(), {"nothing to do", "in place", "blocks of A (", "blocks of B (",
                                 "blocks of A, B ("});
  for (const std::string& kernel : kernels) {
    INFO(kernel);
    CHECK(std::ranges::any_of(
        seen, [&](const std::string& text) { return text.find(kernel) != std::string::npos; }));
  }
}

}  // namespace

TEST_CASE("the host's kernels agree with the reference", "[host]") {
  check_random(detail::KernelChoice::fastest,
               {"contiguous rows", "contiguous sums", "buffered rows", "buffered sums",
                "transposed rows", "register tiles", "C ("});
}

TEST_CASE("the kernels for devices agree with the reference") {
  check_random(detail::KernelChoice::device, {"fused pass (Kokkos)", "parts", "tiles in teams"});
}

}  // namespace ostraka::test

// Ostraka's side of the one-rank einsum rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostraka/ops/einsum.hpp>
#include <random>
#include <string>
#include <vector>

#include "harness/tensors.hpp"
#include "peers/einsum_peers.hpp"

namespace bench {

/// Two operands of small whole numbers, which keep every sum exact, and their result.
template <class T>
class EinsumJob {
 public:
  EinsumJob(const ostraka::Mesh& mesh, const std::string& rule, Extents extents, bool layout_left)
      : rule_(rule), extents_(std::move(extents)) {
    const std::size_t comma = rule.find(','), arrow = rule.find("->");
    terms_ = {rule.substr(0, comma), rule.substr(comma + 1, arrow - comma - 1),
              rule.substr(arrow + 2)};
    std::minstd_rand random(1);
    for (const std::string& term : terms_) {
      std::vector<Index> shape;
      for (const char label : term) shape.push_back(extents_.at(label));
      const int dims = static_cast<int>(term.size());
      const ostraka::Order order =
          layout_left ? ostraka::Order::left(dims) : ostraka::Order::right(dims);
      tensors_.emplace_back(
          term, mesh, shape, "R", ostraka::element_type_of<T>,
          ostraka::AllocationOptions{.space = ostraka::Space::host, .order = order});
      std::generate_n(static_cast<T*>(tensors_.back().data()), elements(term),
                      [&] { return T(int(random() % 7) - 3); });
    }
  }

  Index elements() const { return elements(terms_[0]) + elements(terms_[1]) + elements(terms_[2]); }

  /// The job must outlive the race.
  void add_to(Race& race, const std::string& name) const {
    T* const first = static_cast<T*>(tensors_[2].data());
    T* const last = first + elements(terms_[2]);
    const Check check{[=] { std::fill(first, last, std::numeric_limits<T>::quiet_NaN()); },
                      [=, this] {
                        return std::none_of(first, last, [](T x) { return std::isnan(x); }) &&
                               samples_are_right();
                      }};
    const auto &a = tensors_[0], &b = tensors_[1], &c = tensors_[2];
    race.add(name, check, [a, b, c, exec = Exec(), einsum = ostraka::Einsum(rule_, a, b, into(c))] {
      einsum(exec, a, b, into(c));
    });
  }

 private:
  Index elements(const std::string& term) const {
    Index product = 1;
    for (const char label : term) product *= extents_.at(label);
    return product;
  }

  T element(int tensor, const Extents& place) const {
    Index offset = 0;
    for (std::size_t dim = 0; dim < terms_[tensor].size(); ++dim) {
      offset += place.at(terms_[tensor][dim]) * tensors_[tensor].stride(int(dim));
    }
    return static_cast<const T*>(tensors_[tensor].data())[offset];
  }

  /// Sums over the labels of A that have no place yet.
  T sum_at(Extents& place) const {
    for (const char label : terms_[0]) {
      if (place.contains(label)) continue;
      T sum = 0;
      for (place[label] = 0; place[label] < extents_.at(label); ++place[label])
        sum += sum_at(place);
      place.erase(label);
      return sum;
    }
    return element(0, place) * element(1, place);
  }

  bool samples_are_right() const {
    std::minstd_rand random(2);
    for (int sample = 0; sample < 300; ++sample) {
      Extents place;
      for (const char label : terms_[2]) place[label] = Index(random()) % extents_.at(label);
      if (element(2, place) != sum_at(place)) return false;
    }
    return true;
  }

  std::string rule_;
  Extents extents_;
  std::vector<std::string> terms_;
  std::vector<ostraka::AnyShardedView> tensors_;
};

}  // namespace bench

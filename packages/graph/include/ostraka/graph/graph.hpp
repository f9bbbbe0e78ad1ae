/// @file
/// All calls are local. Shapes or types that do not fit are a `ShardingError`; a name that is empty
/// or taken, or a value of another graph, is an `Error`.
#pragma once

#include <iosfwd>
#include <memory>
#include <ostraka/ops/into.hpp>
#include <ostraka/ops/layers.hpp>
#include <ostraka/ops/value.hpp>
#include <string>
#include <vector>

namespace ostraka {

class Graph;

namespace detail {

class Recording;
Recording& recording_of(const Graph& graph);

}  // namespace detail

/// A recorded program on global tensors. Operations called on its values add to it instead of
/// running, and throw at once if shapes or types do not fit. Recording needs neither MPI nor
/// Kokkos. Copies share one program.
class Graph {
 public:
  Graph();
  // Declared so that a graph is never left empty by a move.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;

  /// A tensor that the caller supplies. Inputs, parameters and outputs all need different names.
  Value input(const std::string& name, const Shape& shape, ElementType type);
  template <class T>
  Value input(const std::string& name, const Shape& shape) {
    return input(name, shape, element_type_of<T>);
  }

  /// An input that does not belong to the batch: a weight, or an optimizer's state.
  Value parameter(const std::string& name, const Shape& shape, ElementType type);
  template <class T>
  Value parameter(const std::string& name, const Shape& shape) {
    return parameter(name, shape, element_type_of<T>);
  }

  /// A constant, which every rank holds. It takes the memory of one element.
  Value zeros(const Shape& shape, ElementType type);
  /// As `zeros`, with ones.
  Value ones(const Shape& shape, ElementType type);
  /// A constant square matrix, which every rank holds.
  Value identity_matrix(std::int64_t extent, ElementType type);
  /// The numbers from 0 to n - 1.
  Value arange(std::int64_t n, ElementType type);
  template <class T>
  Value arange(std::int64_t n) {
    return arange(n, element_type_of<T>);
  }

  /// Makes a value a result of the program. What no output or update needs is never computed.
  void output(const std::string& name, const Value& value);

  /// Has each step end with `target = alpha * value + beta * target`, in the memory of that input
  /// or parameter. The whole step, other updates included, sees the old contents.
  void update(const Value& target, const Value& value, detail::Multiplier alpha = 1,
              detail::Multiplier beta = 0);

  /// Has each step end with AdamW's update of each weight, in one pass. `step` is a scalar that
  /// counts from 1, and a scalar `lr` takes the place of the options'. It adds the parameters
  /// `<name>.exp_avg` and `<name>.exp_avg_sq`, which take their weight's sharding.
  void adamw(const std::vector<Value>& weights, const std::vector<Value>& slopes, const Value& step,
             const AdamWOptions& options = {}, const Value& lr = {});

  /// Names the result of an operation in listings and errors, and returns it.
  Value name(const std::string& name, const Value& value);

  /// In the order in which they were made.
  std::vector<Value> parameters() const;

 private:
  friend detail::Recording& detail::recording_of(const Graph& graph);

  std::shared_ptr<detail::Recording> recording_;
};

/// A line for each node, output and update.
std::string to_string(const Graph& graph);
/// Writes what `to_string` gives.
std::ostream& operator<<(std::ostream& out, const Graph& graph);

/// The source of a picture, for `dot`.
std::string to_graphviz(const Graph& graph);

}  // namespace ostraka

#pragma once

#include <support/random_sharding.hpp>
#include <support/test.hpp>

#include "../ops/dense.hpp"

namespace ostraka::test {

using Values = std::vector<Value>;

/// Between 0.5 and 1.5, with random signs unless `positive`.
inline Dense random_dense(RandomShardings& random, const Indices& shape, bool complex = false,
                          bool positive = false) {
  const auto draw = [&] {
    return (0.5 + random.between(0, 1 << 20) / double(1 << 20)) *
           (positive || random.one_in(2) ? 1 : -1);
  };
  Dense tensor = numbered(shape, 0);
  for (Number& value : tensor.values) {
    const double real = draw();
    value = {real, complex ? draw() : 0};
  }
  return tensor;
}

inline void set(const Program& program, const std::string& name, const Dense& value) {
  const AnyShardedView view = program[name];
  redistribute(spread(value, view.mesh(), view.sharding(), {view.element_type()}), view);
}

inline std::int64_t listed_bytes(const Program& program) {
  std::int64_t bytes = 0;
  for (const Communication& communication : program.communications()) bytes += communication.bytes;
  return bytes;
}

/// Runs a step, checks that it sends what the program says it does, and returns those bytes.
inline std::int64_t run_and_count(const Program& program, const Mesh& mesh) {
  const std::int64_t bytes = received_during(mesh, program, 1);
  CHECK(bytes == listed_bytes(program));
  return bytes;
}

/// A user's operation: each row of a matrix times the cubes of a vector's elements.
CustomOperation::Definition cubes_definition();

}  // namespace ostraka::test

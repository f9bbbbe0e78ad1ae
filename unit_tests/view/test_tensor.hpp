#pragma once

// Tensors of any form whose pieces a test writes and reads by plain index arithmetic.

#include <ostraka/ostraka.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>
#include <vector>

namespace ostraka::test {

struct TensorForm {
  ElementType type = element_type_of<double>;
  Order order{};
  int padding = 0;  ///< Added to every extent of a wrapped piece; with none it is allocated.
  bool node_shared = false;
  Space space = Space::device;
};

/// Calls `visit` with a value of the given real type.
template <class Visit>
void with_type(ElementType type, const Visit& visit) {
  if (type == element_type_of<double>) visit(double{});
  if (type == element_type_of<float>) visit(float{});
  if (type == element_type_of<std::int32_t>) visit(std::int32_t{});
  if (type == element_type_of<std::int64_t>) visit(std::int64_t{});
}

/// The offset in elements of each element of the piece, row-major.
Indices element_offsets(const AnyShardedView& view);

class TestTensor {
 public:
  /// With `over`, the piece is wrapped over the start of that tensor's memory, which has room.
  TestTensor(const Mesh& mesh, const Sharding& sharding, const TensorForm& form,
             const TestTensor* over = nullptr, std::int64_t least_bytes = 0);

  const AnyShardedView& view() const { return view_; }
  /// The piece, row-major.
  void write(const std::vector<double>& values) const;
  std::vector<double> read() const;
  /// Whether the padding between the piece's elements is as it was made.
  bool padding_is_intact() const;

 private:
  std::vector<std::byte> download() const;
  void upload(const std::vector<std::byte>& bytes) const;

  AnyShardedView view_;
  detail::Allocation memory_;
  std::int64_t bytes_ = 0;
};

/// The pieces of the ranks of `sharding`, each a function of global element number and term.
template <class Value>
std::vector<std::vector<double>> pieces_of(const Sharding& sharding, const Value& value) {
  std::vector<std::vector<double>> pieces(sharding.mesh_shape().size());
  for (int rank = 0; rank < sharding.mesh_shape().size(); ++rank) {
    for (const std::int64_t element : reference_elements(sharding, rank)) {
      pieces[rank].push_back(value(element, reference_term(sharding, rank)));
    }
  }
  return pieces;
}

/// How many elements, over all ranks, keep the tensor from standing for `expected` to within
/// `tolerance`, or differ between copies. Collective over the world.
std::int64_t count_wrong(const TestTensor& tensor, const std::vector<double>& expected,
                         double tolerance = 0);

}  // namespace ostraka::test

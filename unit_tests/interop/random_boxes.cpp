#include <support/test.hpp>

#include "random_cases.hpp"

namespace ostraka::test {
namespace {

struct Block {
  Indices offset;
  Indices extents;

  /// The row-major global number of each element.
  Indices elements(const Indices& shape) const {
    Indices numbers;
    for (const Indices& index : all_indices(extents)) {
      std::int64_t& number = numbers.emplace_back(0);
      for (std::size_t d = 0; d < shape.size(); ++d)
        number = number * shape[d] + offset[d] + index[d];
    }
    return numbers;
  }

  std::vector<double> of(const std::vector<double>& tensor, const Indices& shape) const {
    std::vector<double> values;
    for (const std::int64_t element : elements(shape)) values.push_back(tensor[element]);
    return values;
  }
};

Block random_block(RandomShardings& random, const Indices& shape) {
  Block block;
  for (const std::int64_t n : shape) {
    const int least = n == 0 || random.one_in(10) ? 0 : 1;
    block.extents.push_back(random.between(least, static_cast<int>(n)));
    block.offset.push_back(random.between(0, static_cast<int>(n - block.extents.back())));
  }
  return block;
}

/// Blocks that hold each element once, and follow no grid.
std::vector<Block> random_partition(RandomShardings& random, const Indices& shape, int count) {
  std::vector<Block> blocks{{Indices(shape.size()), shape}};
  while (std::ssize(blocks) < count) {
    Block& first = blocks[random.between(0, static_cast<int>(blocks.size()) - 1)];
    Block second = first;
    const int dim = random.between(0, static_cast<int>(shape.size()) - 1);
    first.extents[dim] = random.between(0, static_cast<int>(first.extents[dim]));
    second.offset[dim] += first.extents[dim];
    second.extents[dim] -= first.extents[dim];
    blocks.push_back(second);
  }
  return blocks;
}

/// A tensor of any sharding, with its row-major value.
struct Filled {
  Filled(const Mesh& mesh, const Sharding& sharding, const TensorForm& form)
      : tensor(mesh, sharding, form) {
    const auto pieces = pieces_of(sharding, inexact);
    if (mesh.contains_me()) tensor.write(pieces[mesh.rank()]);
    value = reference_value(sharding, pieces);
  }

  TestTensor tensor;
  std::vector<double> value;
};

Filled random_tensor(RandomShardings& shared, RandomShardings& own, const Indices& shape) {
  const Mesh mesh = random_mesh(shared);
  const ReduceOp op = shared.one_in(2) ? ReduceOp::sum : ReduceOp::avg;
  const Sharding sharding = shared.one_in(3) ? shared.sharding(mesh.shape(), shape, op)
                                             : shared.sharding(mesh.shape(), shape);
  TensorForm form = random_form(shared.one_in(3) ? own : shared, sharding.dims());
  if (shared.one_in(3)) form = {.order = form.order, .node_shared = true};
  return {mesh, sharding, form};
}

}  // namespace

void check_random_boxes(int seed, Synchronize synchronize) {
  RandomShardings shared(seed);
  RandomShardings own(seed * 64 + world_rank());
  const Indices shape = random_shape(shared);
  Filled u = random_tensor(shared, own, shape);
  const AnyShardedView& view = u.tensor.view();
  INFO(view.sharding());
  std::vector<std::pair<int, Block>> blocks;
  std::vector<TestTensor> arrays;
  std::vector<LocalBox> boxes;
  for (int position = 0; position < view.mesh().size(); ++position) {
    for (int count = shared.between(0, 4); count > 0; --count) {
      const Block& block = blocks.emplace_back(position, random_block(shared, shape)).second;
      if (position != view.mesh().rank()) continue;
      arrays.push_back(local_array(block.extents, random_form(own, view.dims())));
      boxes.push_back(
          with_view(arrays.back(), [&](const auto& v) { return LocalBox(v, block.offset); }));
    }
  }

  read_boxes(view, boxes);
  synchronize();
  auto array = arrays.begin();
  const std::vector<double> before = u.value;
  for (std::size_t number = 0; number < blocks.size(); ++number) {
    const auto& [position, block] = blocks[number];
    std::vector<double> terms;
    for (const std::int64_t element : block.elements(shape)) {
      u.value[element] += terms.emplace_back(inexact(element, static_cast<int>(number) + 20));
    }
    if (position != view.mesh().rank()) continue;
    CHECK(array->read() == block.of(before, shape));
    CHECK(array->padding_is_intact());
    array++->write(terms);
  }

  add_boxes(view, boxes);
  synchronize();
  CHECK(count_wrong(u.tensor, u.value, view.sharding().has_partial() ? 1e-13 : 0) == 0);
  CHECK(u.tensor.padding_is_intact());
}

void check_random_partitions(int seed, Synchronize synchronize) {
  RandomShardings shared(seed);
  RandomShardings own(seed * 64 + world_rank());
  const Indices shape = random_shape(shared);
  const Filled source = random_tensor(shared, own, shape);
  const Filled target = random_tensor(shared, own, shape);
  INFO(source.tensor.view().sharding() << " to " << target.tensor.view().sharding());

  const Mesh all(MPI_COMM_WORLD, "-1", shared.rank_list(world_size(), world_size()));
  std::vector<Block> mine;
  mine.push_back(random_partition(shared, shape, all.size())[all.rank()]);
  mine.push_back(random_partition(shared, shape, all.size())[all.rank()]);
  mine.push_back(random_block(own, shape));
  std::vector<TestTensor> arrays;
  std::vector<BoxedView> boxed;
  for (const Block& block : mine) {
    arrays.push_back(local_array(block.extents, random_form(own, static_cast<int>(shape.size()))));
    boxed.push_back(with_view(
        arrays.back(), [&](const auto& v) { return wrap_box(v, all, block.offset, shape); }));
  }

  redistribute(source.tensor.view(), boxed[0]);
  Redistribution(boxed[1], boxed[0]).adjoint().start(boxed[0], boxed[1]).wait();
  redistribute(boxed[1], boxed[2]);
  redistribute(boxed[1], target.tensor.view());
  synchronize();
  for (std::size_t i = 0; i < mine.size(); ++i) {
    CHECK(arrays[i].read() == mine[i].of(source.value, shape));
    CHECK(arrays[i].padding_is_intact());
  }
  const double tolerance = target.tensor.view().sharding().has_partial() ? 1e-13 : 0;
  CHECK(count_wrong(target.tensor, source.value, tolerance) == 0);
}

}  // namespace ostraka::test

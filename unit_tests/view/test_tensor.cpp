#include "test_tensor.hpp"

#include <cmath>
#include <cstring>

namespace ostraka::test {
namespace {

constexpr std::byte poison{0x7b};

template <class Space>
auto bytes_at(const void* data, std::int64_t bytes) {
  return Kokkos::View<char*, Space>(static_cast<char*>(const_cast<void*>(data)), bytes);
}

}  // namespace

Indices element_offsets(const AnyShardedView& view) {
  Indices offsets(view.mesh().contains_me() ? 1 : 0, 0);
  for (int dim = 0; dim < view.dims(); ++dim) {
    Indices longer;
    for (const std::int64_t outer : offsets) {
      for (std::int64_t i = 0; i < view.local_extent(dim); ++i) {
        longer.push_back(outer + i * view.stride(dim));
      }
    }
    offsets = std::move(longer);
  }
  return offsets;
}

TestTensor::TestTensor(const Mesh& mesh, const Sharding& sharding, const TensorForm& form,
                       const TestTensor* over, std::int64_t least_bytes) {
  const int dims = sharding.dims();
  if (form.padding == 0 && over == nullptr && least_bytes == 0) {
    // Without a label it pairs with the wrapped Views that other ranks may choose.
    view_ = AnyShardedView("", mesh, sharding.global_shape(), sharding, form.type,
                           {form.space, form.order, form.node_shared});
    bytes_ = detail::tensor_of(view_).piece.elements() * form.type.bytes;
    upload(std::vector(bytes_, poison));
    return;
  }
  detail::Piece piece;
  const Order order = form.order.dims() == dims ? form.order : Order::right(dims);
  static_cast<detail::Form&>(piece) = {form.type, dims, &detail::memory_of(form.space),
                                       false,     true, order};
  std::int64_t span = 1;
  for (int level = dims - 1; level >= 0; --level) {
    const int dim = order[level];
    piece.extents[dim] = mesh.contains_me() ? sharding.local_shape(mesh.rank())[dim] : 0;
    if (level == dims - 1 && form.padding > 1) span = 2;
    piece.strides[dim] = span;
    span *= piece.extents[dim] + form.padding;
  }
  bytes_ = over != nullptr ? over->bytes_ : std::max(least_bytes, span * form.type.bytes);
  memory_ = over != nullptr ? over->memory_ : piece.memory->allocate("wrapped", bytes_ + 1);
  piece.data = memory_.data;
  piece.owner = memory_.tracker;
  view_ = detail::wrap("wrapped", piece, mesh, sharding, sharding.global_shape());
  if (over == nullptr && mesh.contains_me()) upload(std::vector(bytes_, poison));
}

std::vector<std::byte> TestTensor::download() const {
  std::vector<std::byte> bytes(view_.data() == nullptr ? 0 : bytes_);
  const auto size = std::ssize(bytes);
  const auto host = bytes_at<Kokkos::HostSpace>(bytes.data(), size);
  if (view_.space() == Space::host) {
    Kokkos::deep_copy(host, bytes_at<Kokkos::HostSpace>(view_.data(), size));
  } else {
    Kokkos::deep_copy(host, bytes_at<detail::DeviceSpace>(view_.data(), size));
  }
  return bytes;
}

void TestTensor::upload(const std::vector<std::byte>& bytes) const {
  const auto size = std::ssize(bytes);
  const auto host = bytes_at<Kokkos::HostSpace>(bytes.data(), size);
  if (view_.space() == Space::host) {
    Kokkos::deep_copy(bytes_at<Kokkos::HostSpace>(view_.data(), size), host);
  } else {
    Kokkos::deep_copy(bytes_at<detail::DeviceSpace>(view_.data(), size), host);
  }
}

void TestTensor::write(const std::vector<double>& values) const {
  std::vector<std::byte> bytes = download();
  const Indices at = element_offsets(view_);
  with_type(view_.element_type(), [&](auto element) {
    for (std::size_t i = 0; i < at.size(); ++i) {
      element = static_cast<decltype(element)>(values.at(i));
      std::memcpy(&bytes.at(at[i] * sizeof element), &element, sizeof element);
    }
  });
  upload(bytes);
}

std::vector<double> TestTensor::read() const {
  const std::vector<std::byte> bytes = download();
  std::vector<double> values;
  with_type(view_.element_type(), [&](auto element) {
    for (const std::int64_t offset : element_offsets(view_)) {
      std::memcpy(&element, &bytes.at(offset * sizeof element), sizeof element);
      values.push_back(static_cast<double>(element));
    }
  });
  return values;
}

bool TestTensor::padding_is_intact() const {
  std::vector<std::byte> bytes = download();
  const int size = view_.element_type().bytes;
  for (const std::int64_t offset : element_offsets(view_))
    std::fill_n(&bytes.at(offset * size), size, poison);
  return std::count(bytes.begin(), bytes.end(), poison) == std::ssize(bytes);
}

std::int64_t count_wrong(const TestTensor& tensor, const std::vector<double>& expected,
                         double tolerance) {
  const Mesh& mesh = tensor.view().mesh();
  const Sharding& sharding = tensor.view().sharding();
  const std::vector<double> mine = tensor.read();
  std::int64_t wrong = 0;
  const auto compare = [&](double value, double right) {
    if (!(std::abs(value - right) <= tolerance * (1 + std::abs(right)))) ++wrong;
  };
  if (!sharding.has_partial() && tolerance == 0) {
    const Indices elements =
        mesh.contains_me() ? reference_elements(sharding, mesh.rank()) : Indices();
    if (elements.size() != mine.size()) return sum_over_world(1);
    for (std::size_t i = 0; i < mine.size(); ++i) compare(mine[i], expected[elements[i]]);
    return sum_over_world(wrong);
  }

  std::vector<std::vector<double>> pieces(mesh.size());
  for (int rank = 0; rank < mesh.size(); ++rank) {
    pieces[rank] =
        rank == mesh.rank() ? mine : std::vector<double>(reference_elements(sharding, rank).size());
    MPI_Bcast(pieces[rank].data(), static_cast<int>(pieces[rank].size()), MPI_DOUBLE,
              mesh.comm_rank(rank), MPI_COMM_WORLD);
  }
  if (!mesh.contains_me()) return sum_over_world(0);
  const std::vector<double> value = reference_value(sharding, pieces);
  for (std::size_t i = 0; i < value.size(); ++i) compare(value[i], expected[i]);
  std::vector<int> original(mesh.shape().axes());
  for (int axis = 0; axis < mesh.shape().axes(); ++axis) {
    original[axis] = sharding.placements()[axis].is_replicate() ? 0 : mesh.coordinate(axis);
  }
  if (pieces[mesh.shape().rank_of(original)] != mine) ++wrong;
  return sum_over_world(wrong);
}

}  // namespace ostraka::test

#include "move/tensor_job.hpp"

#include "dtype.hpp"
#include "output.hpp"

namespace ostraka::cli {
namespace {

TensorEntry numbered_tensor(const Options& options) {
  if (!options.shape)
    throw ShardingError("redistribute needs a FILE, or --shape to number a tensor");
  TensorEntry tensor;
  tensor.name = lone_tensor_name;
  tensor.shape = parse_shape(*options.shape);
  tensor.element_type = dtype_of(options);
  return tensor;
}

void check_against_flags(const Options& options, const TensorInfo& tensor) {
  if (options.shape && parse_shape(*options.shape) != tensor.shape) {
    throw ShardingError("its shape is " + to_string(tensor.shape) + ", not " +
                        to_string(parse_shape(*options.shape)) + "; leave --shape out");
  }
  if (options.dtype && *options.dtype != to_string(tensor.element_type)) {
    throw ShardingError("its elements are " + to_string(tensor.element_type) + ", not " +
                        *options.dtype + "; leave --dtype out");
  }
}

TensorJob make_job(const Options& options, const TensorEntry& tensor, const MeshShape& mesh,
                   bool one_of_many) {
  return {.tensor = tensor,
          .from = sharding_of(tensor, options.from, mesh, one_of_many),
          .to = sharding_of(tensor, options.to, mesh, one_of_many)};
}

}  // namespace

Sharding sharding_of(const TensorInfo& tensor, const PlacementSpec& notation, const MeshShape& mesh,
                     bool one_of_many) {
  const int dims = static_cast<int>(tensor.shape.size());
  const Sharding sharding = one_of_many
                                ? Sharding(mesh, tensor.shape, fit_to_dims(notation, mesh, dims))
                                : Sharding(mesh, tensor.shape, notation);
  sharding.check_bytes(tensor.element_type.bytes);
  return sharding;
}

void require_tensors(const TensorReader& file) {
  if (file.tensors().empty() && !file.left_out().empty()) file.find(file.left_out().begin()->first);
}

std::vector<TensorJob> list_jobs(const Options& options, const TensorReader* file,
                                 const MeshShape& mesh) {
  if (file == nullptr) return {make_job(options, numbered_tensor(options), mesh, false)};
  // What is wrong whatever the tensor is reported as such, also for a file that holds none.
  for (const std::string& notation : {options.from, options.to}) fit_to_dims(notation, mesh, 0);
  require_tensors(*file);

  std::vector<TensorJob> jobs;
  for (const TensorInfo& tensor : file->tensors()) {
    try {
      check_against_flags(options, tensor);
      jobs.push_back(make_job(options, file->find(tensor.name), mesh, file->tensors().size() > 1));
      jobs.back().file = file;
    } catch (const ShardingError& error) {
      throw ShardingError("'" + shortened(tensor.name, 100) + "' of '" + file->path() +
                          "': " + error.what());
    }
  }
  return jobs;
}

}  // namespace ostraka::cli

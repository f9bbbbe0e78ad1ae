#include "reshard/reshard_job.hpp"

#include <algorithm>
#include <filesystem>
#include <ostraka/io/named_sharding.hpp>

#include "move/tensor_job.hpp"
#include "output.hpp"

namespace ostraka::cli {
namespace {

FileFormat output_format(const std::string& path) {
  if (const auto format = format_of(path)) return *format;
  // These ask for a file, and would get a folder.
  std::error_code error;
  for (const char* ending : {".npz", ".pt", ".pth", ".bin", ".json", ".nc", ".safetensor"}) {
    if (!path.ends_with(ending) || std::filesystem::is_directory(path, error)) continue;
    throw ParseError("'" + path +
                     "' is in no format that can be written; end it in .npy, .safetensors, "
                     ".safetensors.index.json or .h5, or in / for a checkpoint");
  }
  return FileFormat::checkpoint;
}

std::vector<NamedSharding> read_rules(const Options& options, const MeshShape& mesh) {
  std::vector<NamedSharding> rules;
  for (const std::string& text : options.rules) rules.push_back(parse_rule(text, "--rule"));
  if (options.rules_file) {
    for (NamedSharding& rule : load_rules(*options.rules_file)) rules.push_back(std::move(rule));
  }
  for (const NamedSharding& rule : rules) {
    try {
      fit_to_dims(rule.placements, mesh, 0);
    } catch (const Error& error) {
      throw ParseError(rule.origin + ", '" + shortened(rule.name, 100) + "': " + error.what());
    }
  }
  return rules;
}

/// A file holds values and not terms, so `P` counts as `R`.
Sharding ruled_sharding(const TensorInfo& tensor, const NamedSharding& rule, const MeshShape& mesh,
                        bool one_of_many) {
  try {
    auto placements = sharding_of(tensor, rule.placements, mesh, one_of_many).placements();
    std::replace_if(
        placements.begin(), placements.end(), [](const Placement& p) { return p.is_partial(); },
        Replicate{});
    return {mesh, tensor.shape, placements};
  } catch (const ShardingError& error) {
    throw ShardingError(rule.origin + ", for '" + shortened(tensor.name, 100) +
                        "': " + error.what());
  }
}

/// Copies are written once, so no rank need hold the whole of a large tensor that is `R`.
void avoid_copies(PlannedTensor& tensor, const Mesh& line) {
  constexpr std::int64_t large_share = 1 << 20;
  const Sharding ruled = tensor.sharding;
  if (ruled.placements() != std::vector<Placement>(ruled.mesh_shape().axes()) ||
      ruled.elements() * tensor.type.bytes / line.size() < large_share) {
    return;
  }
  for (int i = 0; i < ruled.dims(); ++i) {
    const int dim = tensor.column_major ? ruled.dims() - 1 - i : i;
    if (ruled.global_shape()[dim] < line.size()) continue;
    tensor.mesh = line;
    tensor.sharding = {line.shape(), ruled.global_shape(), {Shard(dim, Balanced{})}};
    return;
  }
}

}  // namespace

ReshardJob plan_reshard(const Options& options, const TensorReader& input, const Mesh& mesh,
                        const Mesh& line) {
  ReshardJob job;
  require_tensors(input);
  job.format = output_format(*options.output);
  job.left_out = input.left_out_of_copy(*options.output, job.format, options.replace);
  job.save_options.replace = options.replace;
  if (job.format != FileFormat::npy) job.save_options.metadata = input.metadata();
  if (options.max_file_bytes) job.save_options.max_file_bytes = *options.max_file_bytes;

  const std::vector<NamedSharding> rules = read_rules(options, mesh.shape());
  std::vector<bool> used(rules.size());
  std::vector<std::string> names;
  for (const TensorInfo& listed : input.tensors()) names.push_back(listed.name);
  for (const NamedSharding* rule : match_names(rules, names, "the input has no tensor")) {
    const TensorEntry tensor = input.find(names[job.tensors.size()]);
    Sharding sharding(mesh.shape(), tensor.shape, std::vector<Placement>(mesh.shape().axes()));
    if (rule != nullptr) {
      used[rule - rules.data()] = true;
      sharding = ruled_sharding(tensor, *rule, mesh.shape(), input.tensors().size() > 1);
    }
    job.tensors.push_back({tensor.name, mesh, sharding, tensor.element_type, tensor.column_major,
                           tensor.encoding, sharding});
    avoid_copies(job.tensors.back(), line);
  }
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (!used[i]) job.unused_rules.push_back(rules[i].name);
  }
  return job;
}

}  // namespace ostraka::cli

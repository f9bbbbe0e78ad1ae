// Meshes, shapes and placements: what is accepted prints as text that gives an equal value.
#include <ostraka/sharding/sharding.hpp>
#include <sstream>

#include "fuzz.hpp"

namespace ostraka::fuzz {
namespace {

void read_mesh(const std::string& text) {
  MeshShape mesh;
  if (text.find("-1") != std::string::npos) {
    mesh = MeshSpec(text).resolve(24);
    expect("the mesh has the communicator's size", [&] { return mesh.size() == 24; });
  } else {
    mesh = MeshShape(text);
  }
  expect("a printed mesh reads back", [&] { return MeshShape(to_string(mesh)) == mesh; });
}

void read_shape(const std::string& text) {
  const std::vector<std::int64_t> shape = parse_shape(text);
  expect("a printed shape reads back", [&] { return parse_shape(to_string(shape)) == shape; });
}

/// Short dims only, since a long one may have more runs than the limit.
bool runs_fit_the_piece(const Sharding& sharding, int rank) {
  for (int dim = 0; dim < sharding.dims(); ++dim) {
    const std::int64_t extent = sharding.global_shape()[dim];
    if (extent > 1000) continue;
    std::int64_t owned = 0, end = 0;
    for (const Run& run : sharding.runs(rank, dim)) {
      if (run.start < end) return false;
      end = run.start + (run.count - 1) * run.stride + run.length;
      owned += run.count * run.length;
    }
    if (end > extent || owned != sharding.local_shape(rank)[dim]) return false;
  }
  return true;
}

/// "MESH;SHAPE;PLACEMENTS".
void read_sharding(const std::string& text) {
  std::istringstream fields(text);
  std::string mesh, shape, placements;
  std::getline(std::getline(std::getline(fields, mesh, ';'), shape, ';'), placements, '\0');
  const Sharding sharding(mesh, parse_shape(shape), placements);
  expect("printed placements read back", [&] {
    return Sharding(mesh, sharding.global_shape(), to_string(sharding.placements())) == sharding;
  });
  for (const int rank : {0, sharding.mesh_shape().size() - 1}) {
    sharding.local_shape(rank);
    sharding.global_offset(rank);
    expect("runs ascend and add up to the piece",
           [&] { return runs_fit_the_piece(sharding, rank); });
  }
}

const Register mesh_target({"mesh",
                            {"dp=2,tp=4", "2,4", "2x4x1", "()", "(a.b = 3, _c-1=8,)", "dp=2,tp=-1",
                             "\xef\xbb\xbf[2,\xc2\xa0 3]"},
                            read_mesh});

const Register shape_target({"shape", {"5,3", "5x3", "(5, 0, 3)", "[5,]", ""}, read_shape});

const Register placements_target(
    {"placements",
     {"2,2;5,3;S(0),R", "dp=2,tp=3;10,7;tp:S(-1,balanced)", "2,2;7;S(0),S(0,sizes=[1,3,0,3])",
      "3,2;40,9;SS(0,2),BC(0,3,first=1)", "2,2,2;6;P(avg),P(sum),BC(0,1)",
      "2,2,2;4,4;(Shard(dim=0), Replicate(), Partial(max))",
      "2,2;8,8;placements=[_StridedShard(dim=0, sf=2), _S(1, 2)]",
      "dp=2,tp=4;3,9;{'tp': Shard(1)}"},
     read_sharding});

}  // namespace
}  // namespace ostraka::fuzz

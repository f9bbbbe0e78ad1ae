// Loading a box of a stored tensor, and the XDMF beside an HDF5 file.
#include <ostraka/io/checkpoint.hpp>
#include <ostraka/io/load.hpp>
#include <regex>

#include "scratch.hpp"
#include "support/random_sharding.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

/// Over all ranks.
std::int64_t misplaced(const AnyShardedView& view, const Indices& whole, const Indices& offset) {
  const Sharding copies(view.mesh().shape(), view.sharding().global_shape(), "R");
  const AnyShardedView host = doubles_on_host(view.mesh(), copies);
  redistribute(view, host);
  std::int64_t wrong = 0;
  for (std::int64_t k = 0; k < copies.elements(); ++k) {
    std::int64_t number = 0, step = 1, rest = k;
    for (int dim = view.dims() - 1; dim >= 0; rest /= view.extent(dim), step *= whole[dim--])
      number += (offset[dim] + rest % view.extent(dim)) * step;
    wrong += static_cast<const double*>(host.data())[k] != static_cast<double>(number);
  }
  return sum_over_world(wrong);
}

}  // namespace

TEST_CASE("a box of a stored tensor loads under any sharding") {
  RandomShardings random(test_seed());
  const Scratch scratch;
  for (int round = 0; round < 3 * test_rounds(8); ++round) {
    const Mesh mesh(MPI_COMM_WORLD, random.mesh(world_size()));
    // Long rows are read where they belong, and short ones in slabs.
    const Indices whole = round % 4 == 1 ? Indices{9, 70'000} : random.shape();
    Indices offset, shape;
    for (const std::int64_t extent : whole) {
      offset.push_back(random.between(0, std::min(int(extent), 3)));
      shape.push_back(std::max<std::int64_t>(0, extent - offset.back() - random.between(0, 2)));
    }
    const int dims = int(whole.size());
    const AnyShardedView u = numbered(mesh, random.sharding(mesh.shape(), whole),
                                      round % 2 == 0 ? Order::left(dims) : Order::right(dims));
    const char* const endings[] = {"", ".npy", OSTRAKA_HAS_HDF5 ? ".h5" : ".safetensors"};
    const std::string path = scratch / (std::to_string(round) + endings[round % 3]);
    round % 3 == 0 ? save_checkpoint(path, {{"tensor", u}}) : save(path, {{"tensor", u}});

    const Sharding sharding =
        round % 4 == 1 ? Sharding(mesh.shape(), shape,
                                  std::vector<Placement>(mesh.shape().axes(), BlockCyclic(0, 1)))
                       : random.sharding(mesh.shape(), shape, ReduceOp::sum);
    INFO(path << ", " << to_string(whole) << " at " << to_string(offset) << " as " << sharding);
    CHECK(misplaced(load(path, "tensor", mesh, sharding, {offset, shape}), whole, offset) == 0);
    const AnyShardedView target = numbered(mesh, random.sharding(mesh.shape(), shape),
                                           Order::left(dims), element_type_of<float>);
    load_into(path, "tensor", target, offset);
    CHECK(misplaced(target, whole, offset) == 0);
  }
}

TEST_CASE("a box that sticks out is refused") {
  const Scratch scratch;
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const std::string path = scratch / "u.npy";
  save(path, numbered(mesh, {4, 6}, "S(0)"));
  for (const TensorBox& box :
       {TensorBox{{2, 0}, {3, 6}}, {{-1, 0}, {1, 1}}, {{0}, {4}}, {{INT64_MAX, 0}, {2, 1}}}) {
    CHECK_THAT(thrown<ShardingError>([&] { load(path, "tensor", mesh, "R", box); }),
               ContainsSubstring("does not lie in"));
  }
}

#if OSTRAKA_HAS_HDF5
TEST_CASE("saves to HDF5 add their steps to an XDMF series, and lose nobody's file") {
  const Scratch scratch;
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const AnyShardedView u = numbered(mesh, {4, 6, 5}, "S(0)"),
                       v = numbered(mesh, {4, 6, 5, 3}, "S(1)");
  const std::string series = scratch / "run.xdmf";
  const auto step = [&](const char* name, double time) {
    save(scratch / name, {{"u", u}, {"flow/<v>", v}}, {.xdmf = Xdmf{series, time, {0.5, 1, 2}}});
    std::string steps;
    const std::string text = contents_of(series);
    const std::regex start(R"re(Name="([^"]*)"><Time Value="([^"]*)")re");
    for (auto found = std::sregex_iterator(text.begin(), text.end(), start);
         found != std::sregex_iterator(); ++found)
      steps += found->format("$1 at $2;");
    return steps;
  };
  CHECK(step("b.h5", 0.1) == "b.h5 at 0.1;");
  CHECK(step("a&.h5", 0) == "a&#38;.h5 at 0;b.h5 at 0.1;");
  CHECK(step("b.h5", 0.2) == "a&#38;.h5 at 0;b.h5 at 0.2;");
  CHECK(step("c.h5", 0.2) == "a&#38;.h5 at 0;c.h5 at 0.2;");
  CHECK_THAT(contents_of(series),
             ContainsSubstring(R"(Dimensions="4 6 5 3">c.h5:/flow/&#60;v&#62;<)") &&
                 ContainsSubstring(">0.5 1 2<"));
  on_rank_0([&] { fs::resize_file(series, fs::file_size(series) - 60); });
  CHECK(step("d.h5", 0.3) == "a&#38;.h5 at 0;d.h5 at 0.3;");

  const auto refused = [&](const std::string& name, const std::vector<NamedTensor>& tensors) {
    const std::string message =
        thrown<ShardingError>([&] { save(scratch / name, tensors, {.xdmf = Xdmf()}); });
    CHECK(!fs::exists(scratch / name));
    return message;
  };
  CHECK_THAT(refused("u.npy", {u}), ContainsSubstring("use .h5"));
  CHECK_THAT(refused("12:00.h5", {u}), ContainsSubstring("no colon"));
  CHECK_THAT(refused("u.h5", {u, {"w", numbered(mesh, {4, 5, 5}, "R")}}),
             ContainsSubstring("one grid"));
  on_rank_0([&] { std::ofstream(scratch / "u.xdmf") << "<Xdmf/>"; });
  CHECK_THAT(refused("u.h5", {u}), ContainsSubstring("another program"));
  save(scratch / "flat.h5", numbered(mesh, {4, 6}, "R"), {.xdmf = Xdmf()});
  CHECK_THAT(contents_of(scratch / "flat.xdmf"), ContainsSubstring(R"("1 4 6">flat.h5)"));
  save(scratch / "u.h5", u, {.replace = true, .xdmf = Xdmf()});
  CHECK_THAT(contents_of(scratch / "u.xdmf"), ContainsSubstring("u.h5:/numbered"));
}
#endif

}  // namespace ostraka::test

// Ordinary slips with files give an error or the right answer.
#include <ostraka/view/sharded_view.hpp>
#include <thread>

#include "support/test.hpp"
#include "versions.hpp"

namespace {

using namespace ostraka;
using namespace ostraka::test;

struct Slips {
  std::vector<NamedTensor> named(const std::vector<std::string>& names) const {
    std::vector<NamedTensor> tensors;
    for (const std::string& name : names) tensors.emplace_back(name, numbered(mesh, {5}, "S(0)"));
    return tensors;
  }

  std::set<std::string> names_in(const std::string& path) const {
    std::set<std::string> names;
    const Checkpoint saved(path, mesh);
    for (const TensorInfo& tensor : saved.tensors()) names.insert(tensor.name);
    return names;
  }

  const Mesh mesh{MPI_COMM_WORLD, "x=-1"};
  const Mesh self{MPI_COMM_SELF, "1"};
  const bool is_last = mesh.rank() == mesh.size() - 1;
  const Scratch scratch;
};

using Names = std::set<std::string>;

}  // namespace

TEST_CASE_METHOD(Slips, "a save drops no name unasked") {
  for (const std::string& name : formats()) {
    if (name == "a.npy") continue;
    CAPTURE(name);
    const std::string path = scratch / name;
    const auto refusal = [&](const std::vector<std::string>& names) {
      return thrown<ShardingError>([&] { save_any(path, named(names)); });
    };
    save_any(path, named({"u"}), {.metadata = {{"step", "1"}}});
    CHECK_THAT(refusal({"v", "w"}), ContainsSubstring("would lose 'u'"));
    save_any(path, named({"v", "u"}));
    CHECK_THAT(refusal({"u"}), ContainsSubstring("lose 'v';") && ContainsSubstring(".replace"));
    CHECK(names_in(path) == Names{"u", "v"});
    save_any(path, named({"w"}), {.replace = true});
    CHECK((refusal({"x"}) == "nothing was thrown") == (name != "folder"));
    CHECK(names_in(path) == Names{name == "folder" ? "w" : "x"});
  }
  sum_over_world(0);
  CHECK(files_in(scratch / "").size() == formats().size());  // All but .npy, and one shard.
}

TEST_CASE_METHOD(Slips, "a damaged old file blocks nothing, but one that may be whole does") {
  for (const std::string& name : formats()) {
    CAPTURE(name);
    const std::string path = scratch / name;
    save_version(path, mesh, 1, "old");
    on_rank_0([&] {
      const std::string file = name == "folder" ? files_in(path, ".bin").front()
                               : name.ends_with(".json")
                                   ? files_in(scratch / "", "2.safetensors")[0]
                                   : path;
      fs::resize_file(file, fs::file_size(file) - 9);
    });
    save_version(path, mesh, 2, "new");
    CHECK(versions_in(path, self) == std::set{2.0});
  }
  on_rank_0([&] {
    std::ofstream(scratch / "folder/ostraka-manifest.json")
        << R"({"format":"ostraka-checkpoint","version":3})";
  });
  CHECK_THROWS_WITH(save_version(scratch / "folder", mesh, 3), ContainsSubstring("later release"));
  save_checkpoint(scratch / "folder", named({"u"}), {}, {.replace = true});
  CHECK(files_in(scratch / "folder").size() <= std::size_t(mesh.size()) + 1);
}

TEST_CASE_METHOD(Slips, "pipeline stages that each save to one folder are told so") {
  const Mesh stage = mesh.slice("x", mesh.rank());
  const AnyShardedView w("stage " + std::to_string(mesh.rank()), stage, {4}, PlacementSpec(),
                         element_type_of<float>);
  const bool saved =
      thrown<Error>([&] { save_checkpoint(scratch / "ck", {w}); }) == "nothing was thrown";
  CHECK(sum_over_world(saved) == 1);
  CHECK(names_in(scratch / "ck").contains(w.label()) == saved);
}

TEST_CASE_METHOD(Slips, "ranks that save or load other tensors of one form are told so") {
  if (mesh.size() == 1) return;
  const ShardedView<double*> u("u", mesh, {8}, "S(0)"), v("v", mesh, {8}, "S(0)");
  const std::string path = scratch / "a.safetensors";
  const auto other_tensors = ContainsSubstring("other tensors");
  CHECK_THROWS_WITH(save(path, {{"layer 1", is_last ? v : u}}), other_tensors);
  save(path, {{"layer 1", u}, {"layer 2", v}});
  CHECK_THROWS_WITH(load_into(path, "layer 1", is_last ? v : u), other_tensors);

  // A name in a file is the same on all ranks, so its digits count.
  const AnyShardedView one = load(path, "layer 1", mesh, "S(0)");
  const AnyShardedView two = load(path, "layer 2", mesh, "S(0)");
  CHECK_THROWS_WITH(save(scratch / "a.npy", {{"w", is_last ? two : one}}), other_tensors);

  // Ranks outside a tensor's mesh may hold a stand-in of any origin.
  const Mesh stage = mesh.slice("x", 0);
  const ShardedView<double*> w(stage.contains_me() ? "w" : "stand-in", stage, {3}, PlacementSpec());
  save(scratch / "b.safetensors", {u, {"w", w}});
}

TEST_CASE_METHOD(Slips, "copies that differ are not blended") {
  if (mesh.size() != 4) return;
  const Mesh grid(MPI_COMM_WORLD, "2,2", {3, 1, 0, 2});
  for (const char* placements : {"R,R", "S(1),R", "R,S(0)", "P,R"}) {
    for (const std::int64_t rows : {2, 4099}) {
      for (const std::string& name : formats()) {
        CAPTURE(placements, rows, name);
        const AnyShardedView view = constant(grid, {rows, 64}, placements, 1);
        if (grid.rank() == 3) elements_of(view).back() = 2;
        CHECK_THAT(thrown<ShardingError>([&] {
                     save_any(scratch / name, {{"u", view}});
                   }),
                   ContainsSubstring("'u'") && ContainsSubstring("copy differs"));
        CHECK(!fs::exists(scratch / name));
      }
    }
  }
  // Equal copies may lie in other orders.
  const Order order = mesh.rank() % 2 == 0 ? Order::left(2) : Order::right(2);
  save(scratch / "a.npy", numbered(mesh, Sharding(mesh.shape(), {70, 90}, "R"), order));
  CHECK(misnumbered(load(scratch / "a.npy", mesh, "S(0)")) == 0);
}

TEST_CASE_METHOD(Slips, "opaque copies, whose padding may differ, are saved from the first") {
  constexpr std::int64_t count = 200'000;
  const AnyShardedView view("u", mesh, {count}, "R", {ElementKind::opaque, 6}, {Space::host});
  std::fill_n(static_cast<char*>(view.data()), 6 * count, static_cast<char>('a' + mesh.rank()));
  for (const char* name : {"a.npy", "folder"}) {
    save_any(scratch / name, {view});
    const AnyShardedView loaded = load(scratch / name, mesh, "R");
    const auto* bytes = static_cast<const char*>(loaded.data());
    CHECK(std::count(bytes, bytes + 6 * count, 'a') == 6 * count);
  }
}

TEST_CASE_METHOD(Slips, "metadata that only a later rank gives is kept") {
  Metadata metadata{{"rank", std::to_string(mesh.rank())}};
  if (is_last) metadata["loss"] = "";
  save_checkpoint(scratch / "ck", named({"u"}), metadata);
  CHECK(Checkpoint(scratch / "ck", mesh).metadata() == Metadata{{"loss", ""}, {"rank", "0"}});
}

TEST_CASE_METHOD(Slips, "ranks may each have a copy of a file, if the tensor is the same in all") {
  for (const std::string& name : formats()) {
    if (name == "folder") continue;
    const std::string path = scratch / (std::to_string(mesh.rank()) + name);
    const AnyShardedView view = constant(self, {2'500'000}, "R", 1);
    save(path, view);
    CHECK(versions_in(path, mesh) == std::set{1.0});
    if (mesh.size() == 1) continue;
    if (is_last) elements_of(view).back() = 2;
    save(path, view);
    CHECK_THAT(thrown<IoError>([&] { load(path, mesh, "S(0)"); }),
               ContainsSubstring("different versions"));
  }
}

TEST_CASE_METHOD(Slips,
                 "a file that another program rewrites in place is not read as the old one") {
  const std::string path = scratch / "a.npy";
  save_version(path, mesh, 1);
  on_rank_0([&] { fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1)); });
  const Checkpoint opened(path, mesh);
  on_rank_0([&] { std::fstream(path, std::ios::in | std::ios::out).seekp(1000) << "new"; });
  CHECK_THROWS_WITH(opened.load("tensor", "S(0)"), ContainsSubstring("has changed"));
}

TEST_CASE_METHOD(Slips, "a folder of two models is refused, naming both") {
  const std::vector<std::string> models{"a.safetensors", "b.safetensors",
                                        "a.safetensors.index.json", "b.safetensors.index.json",
                                        "ostraka-manifest.json"};
  for (std::size_t i = 0; i < models.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const std::string folder = scratch / (std::to_string(10 * i + j) + "folder");
      on_rank_0([&] { fs::create_directory(folder); });
      save_version(i == 4 ? folder : folder + "/" + models[i], mesh, 1);
      CHECK(versions_in(folder, self) == std::set{1.0});
      save_version(folder + "/" + models[j], mesh, 2);
      const auto both = [&](const std::string& message) {
        CHECK_THAT(message, ContainsSubstring("'" + models[i] + "'") &&
                                ContainsSubstring("'" + models[j] + "'"));
      };
      both(thrown<IoError>([&] { load(folder, "u", mesh, "R"); }));
      both(thrown<IoError>([&] { list_tensors(folder); }));
      // A run that exports a model beside its checkpoint still restarts.
      if (i == 4) CHECK(versions_in(folder, self) == std::set{1.0});
    }
  }
}

TEST_CASE_METHOD(Slips, "a run that saves to a file does not start again from the beginning") {
  CHECK(!has_checkpoint(scratch / "state.safetensors", mesh));
  save(scratch / "state.safetensors", named({"u"}));
  CHECK(has_checkpoint(scratch / "state.safetensors", mesh));
}

TEST_CASE_METHOD(Slips, "ranks outside a save's mesh need no barrier before they read") {
  const Mesh first(MPI_COMM_WORLD, "1", {0}), last(MPI_COMM_WORLD, "1", {mesh.size() - 1});
  const auto save_late = [&](const std::string& path, int version) {
    if (last.contains_me()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const Metadata step{{"step", std::to_string(version)}};
    save_any(path, {{"u", constant(last, {7}, "R", version)}},
             {.metadata = path.ends_with(".npy") ? Metadata() : step});
  };
  for (const std::string& name : formats()) {
    CAPTURE(name);
    const std::string path = scratch / name;
    save_late(path, 1);
    CHECK(has_checkpoint(path, last));
    CHECK(load(path, last, "R").extent(0) == 7);
    int version = 1;
    for (const Mesh& readers : {first, mesh, last}) {
      sum_over_world(0);  // Nothing keeps a save from coming before an earlier load.
      save_late(path, ++version);
      const AnyShardedView loaded = load(path, readers, "R");
      if (readers.contains_me()) CHECK(elements_of(loaded).back() == version);
    }
    if (name == "a.npy") continue;
    sum_over_world(0);
    for (const int later : {5, 6, 7}) save_late(path, later);
    CHECK(Checkpoint(path, last).metadata().at("step") == "7");
  }
  save_late(scratch / "b.npy", 1);
  CHECK(list_tensors(scratch / "b.npy").size() == 1);
  save(scratch / "b.npy", constant(mesh, {7}, "R", 2));
  save_late(scratch / "b.npy", 3);
  const AnyShardedView later = load(scratch / "b.npy", first, "R");
  if (first.contains_me()) CHECK(elements_of(later).back() == 3);

  const AnyShardedView u = constant(last, {7}, "R", 1);
  CHECK_THROWS_WITH(save(scratch / "a.txt", u), ContainsSubstring("tells no format"));
  CHECK_THROWS_WITH(save(scratch / "c.safetensors", {u, u}), ContainsSubstring("two tensors"));
}

// What only checkpoints have. unit_tests/cli kills saves, and reads the format by its
// specification.
#include <fcntl.h>
#include <sys/file.h>

#include <ostraka/io/checkpoint.hpp>
#include <ostraka/io/load.hpp>
#include <ostraka/view/sharded_view.hpp>

#include "formats/checksums.hpp"
#include "support/test.hpp"
#include "versions.hpp"

namespace {

using namespace ostraka;
using namespace ostraka::test;

void overwrite(const std::string& path, const std::string& bytes) {
  on_rank_0([&] { std::ofstream(path, std::ios::binary) << bytes; });
}

/// A matrix that was saved as `S(0)`, to be damaged.
struct SavedMatrix {
  SavedMatrix() {
    save_checkpoint(folder, {{"u", numbered(mesh, {240, 600}, "S(0)")}}, {{"step", "7"}});
    files = files_in(folder, ".bin");
  }

  std::string refusal(const char* placements = "S(1)") const {
    return thrown<IoError>([&] { load(folder, "u", mesh, placements); });
  }

  const Mesh mesh{MPI_COMM_WORLD, "-1"};
  const Scratch scratch;
  const std::string folder = scratch / "checkpoint";
  const std::string manifest = folder + "/ostraka-manifest.json";
  std::vector<std::string> files;
};

}  // namespace

TEST_CASE("a run restarts from its checkpoint") {
  const Scratch scratch;
  const std::string folder = scratch / "runs/first";
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  for (const int steps : {25, 40}) {
    ShardedView<double**> u("u", mesh, {100, 60}, "S(0)");
    ShardedView<double**> v("v", mesh, {100, 60}, "S(1)");
    int step = 0;
    if (has_checkpoint(folder, mesh)) {
      const Checkpoint saved(folder, mesh);
      saved.load_into("u", u);
      saved.load_into("velocity", v);
      step = std::stoi(saved.metadata().at("step"));
    }
    CHECK(step == (steps == 25 ? 0 : 20));
    CHECK((misnumbered(v) == 0) == (step > 0));
    redistribute(numbered(mesh, {100, 60}, "R"), v);
    while (++step <= steps) {
      if (step % 10 == 0) {
        save_checkpoint(folder, {u, {"velocity", v}}, {{"step", std::to_string(step)}});
      }
    }
  }
}

TEST_CASE("files are saved and loaded as the manual shows") {
  const Scratch scratch;
  const std::string field = scratch / "field.npy", model = scratch / "model.safetensors";
  const Mesh mesh(MPI_COMM_WORLD, "dp=1,tp=-1");
  const AnyShardedView u = numbered(mesh, {100, 60}, "tp:S(0)"), bias = numbered(mesh, {9}, "R,R");

  save(field, u);
  save(model, {{"fc.weight", u}, {"fc.bias", bias}}, {.metadata = {{"format", "pt"}}});

  ShardedView<float**> v("v", mesh, {100, 60}, "S(0),S(1)");
  load_into(field, v);  // any memory space and order; converts the elements

  for (const TensorInfo& tensor : list_tensors(model)) {
    const char* placements = tensor.shape.size() == 2 ? "tp:S(1)" : "tp:R";
    const AnyShardedView weights = load(model, tensor.name, mesh, placements);
    CHECK(misnumbered(weights) == 0);
  }
  CHECK(misnumbered(v) == 0);
  CHECK(Checkpoint(model, mesh).metadata() == Metadata{{"format", "pt"}});
}

TEST_CASE("the checksum is CRC-32C, however the data is cut") {
  CHECK(detail::crc32c(0, "123456789", 9) == 0xe3069283);
  std::vector<std::byte> data(50'000);
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = std::byte(i * i % 251);
  detail::BlockSums at_once(0xfffffffe), in_bits(0xfffffffe);
  at_once.add(data.data(), 50'000);
  for (int at = 0; at < 50'000; at += 125) in_bits.add(&data[at], 125);
  CHECK(at_once.table.size() == 48);
  CHECK(at_once.table == in_bits.table);
}

TEST_CASE_METHOD(SavedMatrix, "a wrong bit anywhere names its file, under any sharding") {
  const std::string& file = files.back();
  const std::string whole = contents_of(file);
  for (const std::size_t at : {std::size_t{0}, whole.size() / 2, whole.size() - 1}) {
    std::string damaged = whole;
    damaged[at] ^= 4;
    overwrite(file, damaged);
    for (const char* placements : {"S(0)", "S(1)", "R", "BC(1,1)", "P"}) {
      CAPTURE(at, placements);
      CHECK_THAT(refusal(placements), ContainsSubstring(file) && ContainsSubstring("checksum"));
    }
  }
  overwrite(file, whole);
  CHECK(misnumbered(load(folder, mesh, "S(1)")) == 0);
}

TEST_CASE_METHOD(SavedMatrix, "a missing, short, long or swapped file is named") {
  const std::string& file = files.back();
  const std::string whole = contents_of(file);
  const auto opening = [&] { return thrown<IoError>([&] { Checkpoint(folder, mesh); }); };
  overwrite(file, whole.substr(1));
  CHECK_THAT(opening(), ContainsSubstring(file) && ContainsSubstring("cut short"));
  overwrite(file, whole + "x");
  CHECK_THAT(opening(), ContainsSubstring(file) && ContainsSubstring("damaged"));
  if (mesh.size() > 1) {
    overwrite(file, contents_of(files.front()));
    CHECK_THAT(refusal(), ContainsSubstring(file) && ContainsSubstring("checksum"));
  }
  on_rank_0([&] { fs::remove(file); });
  CHECK_THAT(opening(), ContainsSubstring(file) && ContainsSubstring("No such file"));
  CHECK(has_checkpoint(folder, mesh));
}

TEST_CASE_METHOD(SavedMatrix, "a manifest is checked, and cannot reach outside its folder") {
  const std::string text = contents_of(manifest);
  const auto edited = [&](const std::string& old_text, const std::string& new_text) {
    overwrite(manifest, std::string(text).replace(text.find(old_text), old_text.size(), new_text));
    return refusal();
  };
  CHECK_THAT(edited("\"7\"", "\"8\""), ContainsSubstring("checksum"));
  CHECK_THAT(edited("[240,", "[241,"), ContainsSubstring("checksum"));
  CHECK_THAT(edited("\"version\":2", "\"version\":3"), ContainsSubstring("later release"));
  CHECK_THAT(edited("]}\n", ""), ContainsSubstring("not JSON"));
  CHECK_THAT(edited("\"save\":\"", "\"save\":\"../"), ContainsSubstring("hex digits"));
  CHECK_THAT(edited("\"writers\":[", "\"writers\":[9"), ContainsSubstring("do not fit"));
  CHECK(edited("\n", "\r\n  ") == "nothing was thrown");

  on_rank_0([&] {
    fs::rename(files[0], scratch / "elsewhere");
    fs::create_symlink(scratch / "elsewhere", files[0]);
  });
  CHECK_THAT(refusal(), ContainsSubstring(files[0]) && ContainsSubstring("outside its folder"));
}

TEST_CASE_METHOD(SavedMatrix, "a manifest of format 1 is checked too") {
  const auto edited = [&](const char* name, int bytes) {
    overwrite(manifest, R"({"format":"ostraka-checkpoint","version":1,"checksum":0,"files":[)"
                        R"({"seed":0,"name":")" +
                            std::string(name) + R"(","bytes":)" + std::to_string(bytes) +
                            R"(}],"tensors":[{"name":"u","dtype":"f64",)"
                            R"("shape":[2],"order":"C","grid":[],"cuts":"","files":[0]}]})");
    return refusal();
  };
  CHECK_THAT(edited("a.bin", 16), ContainsSubstring("checksum"));
  CHECK_THAT(edited("a.bin", 17), ContainsSubstring("do not fill"));
  CHECK_THAT(edited("../checkpoint/a.bin", 16), ContainsSubstring("outside its folder"));
  CHECK_THAT(edited(files[0].c_str(), 16), ContainsSubstring("outside its folder"));
}

TEST_CASE_METHOD(SavedMatrix,
                 "further folders of data files are checked, and removed, like the first") {
  if (mesh.size() < 4) return;
  const WithSmallFolders small_folders;
  const AnyShardedView u = numbered(mesh, {240, 600}, "S(0)");
  save_checkpoint(folder, {{"u", u}});
  REQUIRE(files_in(folder, ".bin").size() == 2);
  const std::string further = files_in(folder, ".d").at(0);
  CHECK_THROWS_WITH(save_checkpoint(folder, {{"v", u}}), ContainsSubstring("would lose 'u'"));
  CHECK(files_in(folder, "1.d").size() == 1);

  on_rank_0([&] {
    fs::rename(further, scratch / "elsewhere");
    fs::create_directory_symlink(scratch / "elsewhere", further);
  });
  CHECK_THAT(refusal(), ContainsSubstring("outside its folder"));
  save_checkpoint(folder, {{"u", u}});
  CHECK(files_in(scratch / "elsewhere").size() == 2);
  on_rank_0([&] { fs::remove(further); });

  const std::string next = files_in(folder, "1.d").at(0), last = files_in(next).at(1);
  overwrite(next + "/notes.txt", "mine");
  on_rank_0([&] {
    fs::remove(last);
    fs::create_directory(folder + "/ostraka-0123456789abcdef-7.d");
    std::ofstream(folder + "/ostraka-0123456789abcdef-7.d/ostraka-0123456789abcdef-15.bin")
        << "left";
  });
  CHECK_THAT(refusal(), ContainsSubstring(last) && ContainsSubstring("No such file"));
  save_checkpoint(folder, {{"v", u}});  // A damaged one blocks nothing.
  CHECK(files_in(next) == std::vector{next + "/notes.txt"});
  CHECK(files_in(folder, "7.d").empty());
  CHECK(misnumbered(load(folder, mesh, "S(1)")) == 0);
}

TEST_CASE_METHOD(SavedMatrix, "a save removes the files of earlier saves, and no others") {
  std::vector<std::string> kept{manifest};
  for (const char* name : {"notes.txt", "manifest.json", "ostraka-0123456789abcdef-0.bin.copy",
                           "ostraka-1-0.bin", "ostraka-0123456789abcdef-00.bin"}) {
    overwrite(kept.emplace_back(folder + "/" + name), "mine");
  }
  overwrite(folder + "/ostraka-0123456789abcdef-99.bin", "of a save that was killed");
  overwrite(scratch / "precious", "mine");
  on_rank_0([&] {
    fs::remove(manifest);
    fs::create_symlink(scratch / "precious", manifest);
  });

  save_checkpoint(folder, {numbered(mesh, {3}, "R")});
  CHECK(files_in(folder).size() == kept.size() + 1);
  for (const std::string& path : kept) CHECK(fs::is_regular_file(fs::symlink_status(path)));
  CHECK(contents_of(scratch / "precious") == "mine");
  CHECK(misnumbered(load(folder, mesh, "R")) == 0);
}

TEST_CASE_METHOD(SavedMatrix, "two saves cannot write to one folder at once") {
  const int other = open(folder.c_str(), O_RDONLY);
  const bool locked = sum_over_world(mesh.rank() == 0 && flock(other, LOCK_EX) == 0) == 1;
  if (locked) {
    CHECK_THROWS_WITH(save_checkpoint(folder, {numbered(mesh, {3}, "R")}),
                      ContainsSubstring("another save"));
  }
  close(other);
  CHECK(misnumbered(load(folder, "u", mesh, "R")) == 0);
}

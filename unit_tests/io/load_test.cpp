// The library's side of loading. unit_tests/cli checks the formats against files that NumPy wrote.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <ostraka/io/checkpoint.hpp>
#include <ostraka/io/load.hpp>
#include <ostraka/view/redistribute.hpp>
#include <ostraka/view/whole.hpp>
#include <set>

#include "scratch.hpp"
#include "support/test.hpp"
#include "support/world.hpp"

namespace {

using namespace ostraka;
using Cube = ShardedView<double***, Kokkos::LayoutRight, Kokkos::HostSpace>;
using Extents = std::vector<std::int64_t>;

/// Each rank writes its own, so that the ranks' files can differ.
class LocalFile {
 public:
  explicit LocalFile(const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; }
  ~LocalFile() { std::filesystem::remove(path); }

  const std::string path =
      std::filesystem::temp_directory_path() / ("ostraka-load-test-" + std::to_string(getpid()));
};

std::string counting(std::int64_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.0);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

std::string npy(const Extents& shape, bool fortran = false) {
  const std::string header = std::string("{'descr': '=f8', 'fortran_order': ") +
                             (fortran ? "True" : "False") + ", 'shape': " + to_string(shape) + "}";
  return std::string("\x93NUMPY\1\0", 8) + char(header.size()) + '\0' + header +
         counting(shape[0] * shape[1] * shape[2]);
}

std::string two_tensors() {
  const std::string header = R"({"a":{"dtype":"F64","shape":[1,2,2],"data_offsets":[8,40]},)"
                             R"("b":{"dtype":"I64","shape":[],"data_offsets":[0,8]}})";
  return char(header.size()) + std::string(7, '\0') + header + counting(5);
}

Mesh grid() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return {MPI_COMM_WORLD, size % 2 == 0 ? "x=2,y=-1" : "x=1,y=-1"};
}

std::int64_t count_wrong(const Cube& cube, bool fortran = false) {
  const auto piece = cube.local();
  const IndexMap map = cube.index_map();
  const std::int64_t n0 = cube.extent(0), n1 = cube.extent(1), n2 = cube.extent(2);
  std::int64_t wrong = 0;
  for (std::int64_t i = 0; i < cube.local_extent(0); ++i) {
    for (std::int64_t j = 0; j < cube.local_extent(1); ++j) {
      for (std::int64_t k = 0; k < cube.local_extent(2); ++k) {
        const std::int64_t a = map.global(0, i), b = map.global(1, j), c = map.global(2, k);
        wrong += piece(i, j, k) != double(fortran ? (c * n1 + b) * n0 + a : (a * n1 + b) * n2 + c);
      }
    }
  }
  return wrong;
}

/// The process's count of bytes read ("rchar:") or of reads ("syscr:"); -1 if the system has none.
std::int64_t read_so_far(const std::string& counter) {
  std::ifstream counters("/proc/self/io");
  std::string key;
  for (std::int64_t count = 0; counters >> key >> count;) {
    if (key == counter) return count;
  }
  return -1;
}

}  // namespace

TEST_CASE("a load lands in the space that is asked for") {
  const LocalFile file(npy({5, 4, 3}));
  const Mesh mesh = grid();
  const std::string device = Kokkos::DefaultExecutionSpace::memory_space::name();
  const TensorReader reader(file.path, mesh);
  CHECK(load(file.path, mesh, "y:S(1)").space() == Space::host);
  for (const AnyShardedView& loaded : {load(file.path, mesh, "y:S(1)", Space::device),
                                       reader.load(reader.only().name, "y:S(1)", Space::device)}) {
    CHECK(detail::tensor_of(loaded).piece.memory->name() == device);
    const Cube cube("cube", mesh, {5, 4, 3}, "y:S(0)");
    redistribute(loaded, cube);
    CHECK(count_wrong(cube) == 0);
  }
}

TEST_CASE("every sharding loads its own elements, from either order") {
  const Mesh mesh = grid();
  // The last two are larger than the reader's buffer: as a whole, and in one row.
  const Extents shape = GENERATE(Extents{5, 4, 7}, Extents{1, 6, 1}, Extents{3, 0, 2},
                                 Extents{3, 70, 1100}, Extents{300000, 1, 2});
  const bool fortran = GENERATE(false, true);
  const LocalFile file(npy(shape, fortran));
  for (const char* placements :
       {"R,R", "S(0),S(0)", "S(1),R", "S(2),S(0)", "S(2),S(1,balanced)", "BC(2,1),BC(0,2)",
        "SS(1,2),S(1)", "BC(1,3),SS(1,3)", "BC(0,2),R"}) {
    CAPTURE(shape, fortran, placements);
    REQUIRE(count_wrong(load(file.path, mesh, placements), fortran) == 0);
  }
}

TEST_CASE("loading into P keeps the value") {
  const Mesh mesh = grid();
  const LocalFile file(npy({3, 4, 5}));
  for (const char* placements : {"P(avg),S(2)", "P,P", "P(sum),S(1)", "S(2),P(prod)",
                                 "P(max),P(max)", "R,P(min)", "P(avg),P(sum)", "P(sum),P(avg)"}) {
    CAPTURE(placements);
    REQUIRE(count_wrong(replicate(load(file.path, mesh, placements))) == 0);
  }
}

TEST_CASE("the ranks share the reading, and no byte is read twice") {
  const Mesh mesh = grid();
  const test::Scratch scratch;
  const std::string path = scratch / "a.npy";
  test::on_rank_0([&] { std::ofstream(path, std::ios::binary) << npy({4, 8, 4096}); });
  for (const char* placements : {"S(0),S(0)", "S(1),S(2)"}) {
    const std::int64_t before = read_so_far("rchar:");
    const Cube cube = load(path, mesh, placements);
    const std::int64_t read = read_so_far("rchar:") - before,
                       whole = cube.sharding().elements() * 8;
    if (before < 0) continue;  // The system does not count.
    CHECK(read < 2 * whole / mesh.size() + 32768);
    CHECK(test::sum_over_world(read) < whole + 32768);
  }
}

TEST_CASE("a block-cyclic checkpoint is read once, in large requests, on any count of ranks") {
  const Mesh mesh(MPI_COMM_WORLD, "-1");
  const test::Scratch scratch;
  const Shape shape{1031, 523};  // Each of four ranks reads a large request from each file.
  const char* saved_as = GENERATE("BC(0,1)", "BC(1,1)", "BC(0,3)", "BC(1,64)");
  const Order order = GENERATE(Order::right(2), Order::left(2));
  save_checkpoint(scratch / "saved",
                  {test::numbered(mesh, {mesh.shape(), shape, saved_as}, order)});
  for (const int ranks : std::set{1, (3 * mesh.size() + 1) / 4, mesh.size()}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, mesh.rank() < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
    for (const char* placements : {"S(0)", "BC(0,2)", "BC(1,1)"}) {
      CAPTURE(saved_as, ranks, placements);
      std::int64_t bytes = 0, requests = 0;
      if (comm != MPI_COMM_NULL) {
        const Mesh readers(comm, "-1");
        bytes = -read_so_far("rchar:");
        requests = -read_so_far("syscr:");
        const AnyShardedView view = load(scratch / "saved", readers, placements);
        bytes += read_so_far("rchar:");
        requests += read_so_far("syscr:");
        const Extents numbers = test::reference_elements(view.sharding(), readers.rank());
        CHECK(std::equal(numbers.begin(), numbers.end(), static_cast<const double*>(view.data())));
      }
      CHECK(test::sum_over_world(bytes) < 1031 * 523 * 8 * 9 / 8);
      CHECK(test::sum_over_world(requests) < 250);
    }
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  }
}

TEST_CASE("tensors are listed in the order of their data, and loaded by name") {
  const Mesh mesh = grid();
  const LocalFile file(two_tensors());
  const std::vector<TensorInfo> tensors = list_tensors(file.path);
  REQUIRE(tensors.size() == 2);
  CHECK(tensors[0].name == "b");
  CHECK(tensors[0].element_type == element_type_of<std::int64_t>);
  CHECK(tensors[1].shape == Extents{1, 2, 2});

  const Cube a = load(file.path, "a", mesh, "R,R");
  CHECK(a.label() == "a");
  CHECK(a.local()(0, 1, 1) == 4);
  CHECK_THROWS_WITH(load(file.path, mesh, "R,R"), ContainsSubstring("2 tensors: 'b', 'a'"));
  CHECK_THROWS_WITH(load(file.path, "c", mesh, "R,R"), ContainsSubstring("no tensor 'c'"));
  CHECK_THROWS_AS(load(file.path, "b", mesh, "S(0),R"), ShardingError);
}

TEST_CASE("one rank's damaged or different file is an error on all") {
  const Mesh mesh = grid();
  const bool last = mesh.rank() == mesh.size() - 1;
  {
    const std::string whole = npy({2, 3, 4});
    const LocalFile file(last ? whole.substr(0, whole.size() - 1) : whole);
    CHECK_THROWS_AS(load(file.path, mesh, "S(0),R"), IoError);
    CHECK_THROWS_WITH(load(file.path, mesh, "S(0),R"), ContainsSubstring("cut short"));
  }
  if (mesh.size() > 1) {
    const LocalFile file(npy({2, 3, last ? 5 : 4}));
    CHECK_THROWS_WITH(load(file.path, mesh, "S(0),R"), ContainsSubstring("differs"));
  }
}

TEST_CASE("a rank outside the mesh gets the shape and an empty piece") {
  const Mesh stage = grid().slice("x", 0);
  const LocalFile file(npy({60, 3, 2}));
  const Cube cube = load(file.path, stage, "S(0)");
  CHECK(cube.extent(0) == 60);
  CHECK((cube.local().size() == 0) == !stage.contains_me());
  CHECK(count_wrong(cube) == 0);
}

TEST_CASE("a rank outside the mesh needs no file to load into its empty piece") {
  const Mesh stage = grid().slice("x", 0);
  const LocalFile file(stage.contains_me() ? npy({6, 3, 2}) : "");
  const Cube cube("cube", stage, {6, 3, 2}, "S(0)");
  load_into(file.path, cube);
  load_into(file.path, "tensor", cube);
  CHECK(count_wrong(cube) == 0);
}

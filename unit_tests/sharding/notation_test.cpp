#include <array>
#include <ostraka/sharding/sharding.hpp>
#include <support/random_sharding.hpp>
#include <support/test.hpp>

using namespace ostraka;
using Extents = std::vector<std::int64_t>;

namespace {

std::string printed(const PlacementSpec& placements) {
  return to_string(Sharding("dp=2,tp=3", {8, 6}, placements).placements());
}

Extents values(const Shape& shape) { return shape.values(); }

std::string resolved(const MeshSpec& mesh, int ranks) { return to_string(mesh.resolve(ranks)); }

}  // namespace

TEST_CASE("shapes come as braced lists, containers or text") {
  const int n = 5;
  const std::size_t m = 3;
  CHECK(values({}).empty());
  CHECK(values({0}) == Extents{0});
  CHECK(values({5}) == Extents{5});
  CHECK(values({n, m}) == Extents{5, 3});
  const std::array<unsigned, 2> array{5, 3};
  CHECK(values(array) == Extents{5, 3});
  CHECK(values(std::span(array)) == Extents{5, 3});
  CHECK(values(std::vector<int>{5, 3}) == Extents{5, 3});
  for (const char* text : {"5,3", "5x3", "(5, 3)", " [5 , 3,] ", "5×3", "torch.Size([5, 3])"}) {
    CHECK(parse_shape(text) == Extents{5, 3});
  }
  CHECK(parse_shape("[5,]") == Extents{5});
  CHECK(parse_shape("").empty());
  CHECK(parse_shape("()").empty());
  CHECK(to_string(Extents{5, 3}) == "(5, 3)");
  for (const char* text : {"5,,3", "5x", "-1", "5.5", "1e3", "5 3", "(5", "5)", "n", ",",
                           "1,1,1,1,1,1,1,1,1", "9223372036854775808"}) {
    INFO(text);
    CHECK_THROWS_AS(parse_shape(text), ParseError);
  }
}

TEST_CASE("meshes come as notation or typed lists") {
  const std::size_t n = 4;
  const MeshShape mesh("dp=2,tp=4");
  CHECK(MeshShape({{"dp", 2}, {"tp", n}}) == mesh);
  CHECK(MeshShape{{"dp", 2}, {"tp", n}} == mesh);
  CHECK(MeshShape(" ( dp = 2, 'tp': 4, ) ") == mesh);
  CHECK(MeshShape({{"dp", 2}}) == MeshShape("dp=2"));
  CHECK(MeshShape({2, n}) == MeshShape("2x4"));
  CHECK(MeshShape({2}) == MeshShape("2"));
  CHECK(MeshShape(std::vector<int>{2, 4}) == MeshShape(std::string("2,4")));
  CHECK(MeshShape(std::vector<MeshAxis>{}) == MeshShape(to_string(MeshShape())));
  CHECK(MeshShape("x=2,y=3") != MeshShape("y=3,x=2"));
  CHECK((mesh.axes() == 2 && mesh.size() == 8 && mesh.size(0) == 2 && mesh.size("tp") == 4));
  CHECK(mesh.rank_of({mesh.coordinate(6, 0), mesh.coordinate(6, "tp")}) == 6);
  CHECK(mesh.coordinate(6, 1) == 2);
  CHECK_THROWS_WITH(mesh.axis("pp"), ContainsSubstring("its axes are dp, tp"));
  CHECK_THROWS_AS(mesh.rank_of({2, 0}), ShardingError);
  CHECK_THROWS_AS(mesh.coordinate(8, 0), ShardingError);

  CHECK(resolved("x=2,y=-1", 6) == "x=2,y=3");
  CHECK(resolved("2x-1", 6) == "2,3");
  CHECK(resolved({{"dp", 2}}, 2) == "dp=2");
  CHECK(resolved({{"dp", -1}, {"tp", n}}, 8) == "dp=2,tp=4");
  CHECK(resolved({2, n}, 8) == "2,4");
  CHECK(resolved(mesh, 8) == "dp=2,tp=4");
}

TEST_CASE("bad meshes are refused") {
  const MeshSpec unparsed("dp=two");
  CHECK_THROWS_AS(unparsed.resolve(2), ParseError);
  for (const char* text : {"", "dp", "dp=", "2,,2", "2x", "2 2", "(2,2", "2.5", "dp=2;tp=2"}) {
    INFO(text);
    CHECK_THROWS_AS(MeshShape(text), ParseError);
  }
  for (const char* text :
       {"0", "-1", "-2", "a=2,a=2", "1,1,1,1,1,1,1,1,1", "4096,4097", "4294967296,4294967296"}) {
    INFO(text);
    CHECK_THROWS_AS(MeshShape(text), ShardingError);
  }
  CHECK_THROWS_AS(MeshShape({{"d p", 2}}), ShardingError);
  CHECK_THROWS_WITH(resolved("2,2", 3), ContainsSubstring("needs 4 ranks, but was given 3"));
  CHECK_THROWS_WITH(resolved("2,-1", 3), ContainsSubstring("a multiple of 2"));
  CHECK_THROWS_AS(resolved("-1,-1", 4), ShardingError);
}

TEST_CASE("placements are read as people write and paste them") {
  for (const char* text :
       {"S(0),R", " s( 0 ) , r ", "[S(-2), R,]", "dp:S(0)", "TP: R, dp=S(0)", "{'dp': Shard(0)}",
        "(Shard(dim=0), Replicate())", "placements=[Shard(0), Replicate()]",
        "\xEF\xBB\xBFS(0),\xC2\xA0R\r\n", "dist.Shard(0), dist.Replicate()"}) {
    INFO(text);
    CHECK(printed(text) == "S(0),R");
  }
  CHECK(printed("(_StridedShard(dim=0, sf=2), Partial())") == "SS(0,2),P(sum)");
  CHECK(printed("_S(0, 2), _StridedShard(1, split_factor=3)") == "SS(0,2),SS(1,3)");
  CHECK(printed("P,Partial(reduce_op='avg')") == "P(sum),P(avg)");
  CHECK(printed("Partial(product),P(RedOpType.PRODUCT)") == "P(prod),P(prod)");
  CHECK(printed("bc(0,2,first=0),BC(1,9,First=2)") == "BC(0,2),BC(1,9,first=2)");
  CHECK(printed("S(0,Balanced),S(1, sizes=[1, 0, 5,])") == "S(0,balanced),S(1,sizes=[1,0,5])");
}

TEST_CASE("placements come as typed values") {
  const std::size_t dim = 1;
  CHECK(Sharding("2", {5}, {Shard{0}}) == Sharding({2}, {5}, "S(0)"));
  CHECK(Sharding({{"dp", 2}}, {}, {Partial{}}).has_partial());
  CHECK(Sharding(MeshShape(), {}, {}) == Sharding());
  CHECK(printed({Shard{0}, Replicate{}}) == "S(0),R");
  CHECK(printed({{"tp", Shard{dim}}}) == "R,S(1)");
  CHECK(printed({{"tp", Replicate{}}, {"dp", Partial{ReduceOp::max}}}) == "P(max),R");
  CHECK(printed({StridedShard{0, 2}, BlockCyclic{-1, 2, 1}}) == "SS(0,2),BC(1,2,first=1)");
  CHECK(printed({Shard{0, Balanced{}}, Shard{1, {1, 0, 5}}}) == "S(0,balanced),S(1,sizes=[1,0,5])");
  CHECK(printed(std::vector<Placement>{Replicate{}, Shard{1}}) == "R,S(1)");
  CHECK(printed(std::string_view("R,S(1)")) == "R,S(1)");
  CHECK(printed(Sharding("2,3", {8, 6}, "R,S(1)")) == "R,S(1)");
  CHECK_THROWS_AS(printed(Sharding("2,3", {8, 7}, "R,S(1)")), ShardingError);
  CHECK_THROWS_AS(printed(Sharding("3,2", {8, 6}, "R,S(1)")), ShardingError);
  CHECK_THROWS_AS(printed({Shard{std::int64_t{1} << 32}, Replicate{}}), ShardingError);
}

TEST_CASE("bad placements are refused, with the place and the fix") {
  for (const char* text : {"S,R",      "S0,R",           "S(),R",    "S(0,R",
                           "S(0) R",   "S(0),,R",        "S(0.5),R", "Q,R",
                           "S(0,2),R", "SS(0),R",        "BC(0),R",  "BC(0,1,last=1),R",
                           "P(xor),R", "R(0),R",         "(R,R",     "R,R]",
                           "dp:R,R",   "S(0,sizes=3),R", "'dp:R",    "S(99999999999999999999),R",
                           "\xFF\xFE"}) {
    INFO(text);
    CHECK_THROWS_AS(printed(text), ParseError);
  }
  for (const char* text :
       {"", "P", "S(0)", "R,R,R", "S(2),R", "S(-3),R", "SS(0,0),R", "BC(0,0),R",
        "BC(0,1,first=2),R", "BC(0,1,first=-1),R", "P(max),P(sum)", "pp:R", "dp:R,dp:S(0)",
        "S(0,sizes=[8]),R", "S(0,sizes=[4,5]),R", "S(0,sizes=[9,-1]),R", "S(0),S(0,sizes=[2,3,3])",
        "S(0),S(0,sizes=[1,1,1,1,1,3])"}) {
    INFO(text);
    CHECK_THROWS_AS(printed(text), ShardingError);
  }
  CHECK_THROWS_WITH(printed("S(0),Q"),
                    ContainsSubstring("column 6") && ContainsSubstring("\n  S(0),Q\n       ^\n"));
  CHECK_THROWS_WITH(printed("S(0)"), ContainsSubstring("as in S(0),R"));
  CHECK_THROWS_AS(printed(std::string("R,R\0R", 5)), ParseError);
  CHECK_THROWS_AS(printed(std::string(max_notation_bytes, '(')), ParseError);
  CHECK_THROWS_WITH(printed(std::string(max_notation_bytes, ' ') + "R,R"),
                    ContainsSubstring("MiB"));
}

TEST_CASE("parsing what was printed gives an equal value") {
  test::RandomShardings random(1);
  Sharding previous;
  for (int i = 0; i < 2000; ++i) {
    const MeshShape mesh = random.mesh(random.between(1, 24), 8);
    const Extents shape = random.shape(8);
    const Sharding sharding = random.sharding(mesh, shape, random.op());
    INFO(sharding);
    const Sharding parsed(to_string(mesh), parse_shape(to_string(shape)),
                          to_string(sharding.placements()));
    REQUIRE((parsed == sharding && parsed.hash() == sharding.hash()));
    REQUIRE((previous == sharding) == (to_string(previous) == to_string(sharding)));
    REQUIRE((previous == sharding) == (previous.hash() == sharding.hash()));
    previous = sharding;
  }
  CHECK(Sharding("a=2", {4}, "R").hash() == Sharding("b=2", {4}, "R").hash());
}

TEST_CASE("one R stands for copies on every axis") {
  for (const char* text : {"R", "Replicate()", "[r]"}) {
    CHECK(Sharding("2,3", {4}, text) == Sharding("2,3", {4}, "R,R"));
  }
  CHECK(Sharding("2,1,2", {}, {Replicate{}}) == Sharding("2,1,2", {}, "R,R,R"));
  CHECK(Sharding(MeshShape(), {4}, "R").placements().empty());
}

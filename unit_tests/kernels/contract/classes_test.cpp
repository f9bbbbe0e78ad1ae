// Which class a contraction falls in, and the cases that only large tensors reach.
#include <ostraka/sharding/error.hpp>

#include "contract/device_blas.hpp"
#include "contract/host_blas.hpp"
#include "kernels/types/type_switch.hpp"
#include "sample.hpp"
#include "support/test.hpp"

namespace ostraka::test {
namespace {

using detail::KernelChoice;
using detail::Number;

std::string on_host(const Sample& sample, KernelChoice choice = KernelChoice::fastest) {
  Random random(1);
  return check(sample, choice, random);
}

/// Counts the calls of the BLAS by the region that Kokkos Kernels opens around each.
class BlasCalls {
 public:
  BlasCalls() {
    count() = 0;
    Kokkos::Tools::Experimental::set_push_region_callback([](const char* name) {
      if (std::string_view(name).starts_with("KokkosBlas::gemm[TPL_")) ++count();
    });
  }
  ~BlasCalls() { Kokkos::Tools::Experimental::set_push_region_callback(nullptr); }

  static int& count() {
    static int calls = 0;
    return calls;
  }
};

bool has_host_blas() { return detail::contract::has_blas(false); }

}  // namespace

TEST_CASE("any mix of LayoutLeft and LayoutRight is one call of the BLAS, in place") {
  if (!has_host_blas()) {
    WARN("Kokkos Kernels was built without a BLAS");
    return;
  }
  const std::string a = GENERATE("ik", "ki"), b = GENERATE("kj", "jk"), c = GENERATE("ij", "ji");
  for (int type = 0; type < 4; ++type) {
    Sample sample = make_sample(a + "," + b + "->" + c, {{'i', 65}, {'j', 70}, {'k', 75}},
                                arithmetic_types()[type]);
    for (Stored& tensor : sample.tensors) tensor.padding = type;
    // The BLAS conjugates an operand whose fastest label is not in the same place as C's.
    sample.tensors[0].conjugate = a.find('i') != c.find('i');
    sample.tensors[1].conjugate = b.find('j') != c.find('j');
    const BlasCalls calls;
    CHECK_THAT(on_host(sample, KernelChoice::blas),
               ContainsSubstring("in place (KokkosBlas::gemm"));
    CHECK(BlasCalls::count() == 1);
    CHECK(detail::Contraction(sample.shape(), KernelChoice::blas).scratch_bytes() == 0);
  }
}

TEST_CASE("a device multiplies a batch where it lies, past every edge of its tiles") {
  const std::vector<Extents> sizes{{{'b', 3}, {'i', 67}, {'j', 70}, {'k', 19}},
                                   {{'b', 37}, {'i', 7}, {'j', 5}, {'k', 9}},
                                   {{'b', 5}, {'i', 6}, {'j', 131}, {'k', 8}}};
  const std::vector<std::string> rules{"bik,bkj->bij", "bki,bjk->bij", "bik,bjk->bji",
                                       "ik,bkj->bij", "ibk,jbk->bij"};
  std::vector<ElementType> types = arithmetic_types();
  types.insert(types.end(), {element_type_of<float16>, element_type_of<bfloat16>});
  Random random(1);
  std::size_t turn = 0;
  for (const ElementType type : types) {
    for (const Extents& extents : sizes) {
      Sample sample = make_sample(rules[turn++ % rules.size()], extents, type);
      sample.tensors[turn % 3].padding = 3;
      sample.alpha = Number::of(turn % 2 == 0 ? 1 : -2);
      sample.beta = Number::of(std::int64_t(turn % 3));
      const std::string kernel = check(sample, KernelChoice::device, random);
      const std::string vendor(detail::contract::device_blas().name);
      const bool by_vendor = !vendor.empty() && detail::is_inexact(type);
      CHECK_THAT(kernel, ContainsSubstring(by_vendor ? vendor : "in place (tiles in teams"));
      CHECK_THAT(kernel, !ContainsSubstring("blocks of A") && !ContainsSubstring("blocks of B"));
    }
  }
}

TEST_CASE("a device conjugates, packs and sums over several blocks") {
  const Extents extents{{'a', 5}, {'b', 3}, {'c', 4}, {'d', 7}, {'e', 9}, {'f', 6}};
  Random random(6);
  for (const std::string rule : {"ae,ce->ac", "aebf,dfce->cadb", "eaf,fbe->ab", "cae,bce->acb"}) {
    for (const ElementType type :
         {element_type_of<std::complex<float>>, element_type_of<float16>}) {
      Sample sample = make_sample(rule, extents, type);
      sample.tensors[0].conjugate = sample.tensors[1].conjugate = true;
      sample.beta = Number::of(3);
      check(sample, KernelChoice::device, random);
    }
  }
}

TEST_CASE("a class depends on neither letters nor the order of operands") {
  const Extents extents{{'s', 2048}, {'e', 16}, {'c', 256}, {'m', 512}, {'k', 2},
                        {'z', 2048}, {'y', 16}, {'x', 256}, {'w', 512}, {'v', 2}};
  const std::vector<std::array<std::string, 3>> rules{
      {"s,se->se", "zy,z->zy", "fused"},         {"se,sc->sec", "zx,zy->zyx", "fused"},
      {"se,se->s", "zy,zy->z", "fused"},         {"se,sec->sec", "zyx,zy->zyx", "fused"},
      {"ks,ksm->sm", "vzw,vz->zw", "fused"},     {"sec,sm->ecm", "zw,zyx->yxw", "in place"},
      {"sec,ecm->sm", "yxw,zyx->zw", "in place"}};
  for (const auto& [rule, twin, expected] : rules) {
    const std::string text = detail::Contraction(make_sample(rule, extents).shape()).describe();
    CHECK_THAT(text, ContainsSubstring(expected));
    CHECK(text == detail::Contraction(make_sample(twin, extents).shape()).describe());
  }
}

TEST_CASE("large results are streamed, at any alignment", "[host]") {
  for (const auto& [row, misalignment] : {std::pair(16, 0), {16, 1}, {301, 0}, {512, 3}}) {
    Sample sample = make_sample("i,j->ij", {{'i', (1 << 20) / row + 1}, {'j', row}});
    sample.misalignment = misalignment;
    CHECK_THAT(on_host(sample), ContainsSubstring("streaming stores"));
  }
}

TEST_CASE("a large transpose is streamed", "[host]") {
  const Sample sample = make_sample("ij->ji", {{'i', 1032}, {'j', 1021}});
  CHECK_THAT(on_host(sample), ContainsSubstring("transposed rows of 1032, streaming stores"));
}

TEST_CASE("short sums that follow each other share vectors", "[host]") {
  for (const ElementType type : arithmetic_types()) {
    for (const int length : {2, 3, 4, 5, 6, 8, 13, 16, 19}) {
      for (const std::string rule : {"ij->i", "ij,bij->bi"}) {
        Sample sample = make_sample(rule, {{'b', 3}, {'i', 43}, {'j', length}}, type);
        sample.tensors[0].conjugate = true;
        CHECK_THAT(on_host(sample), ContainsSubstring(length == 3 || length == 5
                                                          ? "rows of"
                                                          : "sums of " + std::to_string(length)));
      }
    }
  }
}

TEST_CASE("tensors of many blocks are covered once", "[host]") {
  const std::vector<std::pair<std::string, Extents>> rules{
      {"dega,gfbc->abcdef", {{'a', 5}, {'b', 9}, {'c', 7}, {'d', 6}, {'e', 7}, {'f', 6}, {'g', 5}}},
      {"aebf,dfce->abcd", {{'a', 3}, {'b', 3}, {'c', 2}, {'d', 3}, {'e', 75}, {'f', 101}}},
      {"aebf,dfce->dbca", {{'a', 43}, {'b', 5}, {'c', 3}, {'d', 2}, {'e', 25}, {'f', 23}}},
      {"bij,bkj->bki", {{'b', 2501}, {'i', 5}, {'j', 6}, {'k', 7}}},
      {"jib,kjb->kib", {{'b', 701}, {'i', 5}, {'j', 6}, {'k', 7}}},
      {"jib,kjb->kib", {{'b', 37}, {'i', 21}, {'j', 22}, {'k', 23}}},
      {"ij->j", {{'i', 3001}, {'j', 75}}},
      {"ij->ji", {{'i', 301}, {'j', 507}}},
      {"i,i->", {{'i', 300007}}}};
  Random random(2);
  for (const auto& [rule, extents] : rules) {
    for (const int type : {0, 3, 5}) {
      Sample sample = make_sample(rule, extents, arithmetic_types()[type]);
      sample.beta = Number::of(type == 0 ? 0 : -1);
      check(sample, KernelChoice::fastest, random);
      check(sample, KernelChoice::device, random);
    }
  }
}

TEST_CASE("blocks and threads share out products that are large enough for the BLAS") {
  const Extents extents{{'a', 13}, {'b', 11}, {'c', 10}, {'d', 15}, {'e', 9}, {'f', 12}};
  for (const std::string rule : {"abef,efcd->abcd", "aebf,dfce->abcd", "aebf,dfce->cadb"}) {
    Sample sample = make_sample(rule, extents, element_type_of<std::complex<float>>);
    sample.tensors[0].conjugate = sample.tensors[1].conjugate = true;
    sample.alpha = {2, -1, 0};
    sample.beta = {0, 1, 0};
    CHECK_THAT(on_host(sample, KernelChoice::without_blas), ContainsSubstring("packed panels"));
    const std::string kernel = on_host(sample, KernelChoice::blas);
    CHECK_THAT(kernel, ContainsSubstring(has_host_blas() ? "KokkosBlas::gemm" : "register tiles"));
  }
}

TEST_CASE("products in panels cover every edge of their blocks and tiles", "[host]") {
  Random random(4);
  // Past one block of k, of m in the second cache, and of n.
  const std::vector<Extents> sizes{{{'i', 53}, {'j', 23}, {'k', 391}},
                                   {{'i', 401}, {'j', 17}, {'k', 383}},
                                   {{'i', 17}, {'j', 701}, {'k', 383}}};
  const std::vector<std::string> rules{"ki,jk->ji", "ik,kj->ji", "ik,jk->ij", "ki,kj->ij"};
  std::size_t turn = 0;
  for (const ElementType type : arithmetic_types()) {
    for (const Extents& extents : sizes) {
      Sample sample = make_sample(rules[turn++ % rules.size()], extents, type);
      sample.tensors[turn % 2].conjugate = true;
      sample.tensors[turn % 3].padding = 3;
      sample.alpha = Number::of(turn % 2 == 0 ? 1 : -2);
      sample.beta = Number::of(std::int64_t(turn % 3));
      CHECK_THAT(check(sample, KernelChoice::without_blas, random),
                 ContainsSubstring("packed panels"));
    }
  }
}

TEST_CASE("16-bit floats are summed in float and rounded once", "[host]") {
  Random random(5);
  const std::vector<std::pair<std::string, Extents>> rules{
      {"ik,kj->ij", {{'i', 35}, {'j', 19}, {'k', 4000}}},
      {"bik,bkj->bij", {{'b', 5}, {'i', 7}, {'j', 9}, {'k', 900}}},
      {"ik,k->i", {{'i', 9}, {'k', 70000}}},
      {"ki->i", {{'i', 33}, {'k', 5000}}}};
  for (const ElementType type : {element_type_of<float16>, element_type_of<bfloat16>}) {
    for (const auto& [rule, extents] : rules) {
      Sample sample = make_sample(rule, extents, type);
      sample.beta = Number::of(rule.size() % 2 == 0 ? 0 : 3);
      for (const KernelChoice choice :
           {KernelChoice::blas, KernelChoice::without_blas, KernelChoice::device}) {
        check(sample, choice, random);
      }
    }
  }
}

TEST_CASE("a BLAS is passed over if its kernels are older than the processor") {
  using detail::InstructionSet;
  using detail::contract::is_outdated;
  CHECK(is_outdated("Prescott", InstructionSet::avx512, 64));
  CHECK(is_outdated("Sandybridge", InstructionSet::avx2, 32));
  CHECK(is_outdated("Haswell", InstructionSet::avx512, 64));
  CHECK(is_outdated("generic", InstructionSet::neon, 16));
  CHECK(is_outdated("armv8", InstructionSet::sve, 64));
  CHECK_FALSE(is_outdated("armv8", InstructionSet::sve, 16));
  CHECK_FALSE(is_outdated("Zen", InstructionSet::avx2, 32));
  CHECK_FALSE(is_outdated("Prescott", InstructionSet::portable, 16));
  CHECK_FALSE(is_outdated("SkylakeX", InstructionSet::avx512, 64));
  CHECK_FALSE(is_outdated("GraniteRapids", InstructionSet::avx512, 64));
  CHECK_FALSE(is_outdated("", InstructionSet::avx512, 64));
}

TEST_CASE("scratch does not grow with the tensors") {
  const auto threads = std::int64_t(Kokkos::DefaultHostExecutionSpace().concurrency());
  for (const std::string rule : {"aebf,dfce->abcd", "aebf,dfce->cadb", "abe,cdf->ac", "abc->"}) {
    Extents extents;
    for (const char letter : std::string("abcdef")) extents[letter] = 999;
    detail::ContractionShape shape = make_sample(rule, extents).shape();
    CHECK(detail::Contraction(shape).scratch_bytes() <= (11 * threads << 20));
    shape.space = Space::device;
    CHECK(detail::Contraction(shape, KernelChoice::device).scratch_bytes() <= (32 << 20));
  }
}

TEST_CASE("labels that one operand sums alone are summed before multiplying") {
  const Sample sample = make_sample("ia,jb->ij", {{'i', 3}, {'j', 4}, {'a', 200}, {'b', 300}});
  CHECK_THAT(on_host(sample), ContainsSubstring("packed blocks of A, B"));
}

TEST_CASE("an empty sum leaves beta times C", "[host]") {
  Random random(3);
  for (const ElementType type : arithmetic_types()) {
    Sample sample = make_sample("ik,kj->ij", {{'i', 40}, {'j', 50}, {'k', 0}}, type);
    for (const int beta : {0, 3}) {
      sample.beta = Number::of(beta);
      check(sample, KernelChoice::fastest, random);
      check(sample, KernelChoice::device, random);
    }
  }
}

TEST_CASE("flops count multiplications and additions") {
  const auto flops = [](const std::string& rule) {
    return detail::Contraction(make_sample(rule, {{'i', 2}, {'j', 3}, {'k', 5}}).shape()).flops();
  };
  CHECK(flops("ik,kj->ij") == 60);
  CHECK(flops("i,j->ij") == 6);
  CHECK(flops("ij->ji") == 0);
}

TEST_CASE("a type without arithmetic is refused") {
  const Sample sample = make_sample("i->", {{'i', 2}}, element_type_of<std::int8_t>);
  CHECK_THROWS_AS(detail::Contraction(sample.shape()), Error);
}

}  // namespace ostraka::test

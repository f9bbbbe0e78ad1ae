#include "ops/src/einsum/plan/subscripts.hpp"

#include <ostraka/sharding/sharding.hpp>
#include <sstream>

#include "fuzz.hpp"

namespace ostraka::fuzz {
namespace {

/// "EXPRESSION;SHAPE;SHAPE...".
void read_subscripts(const std::string& text) {
  std::istringstream fields(text);
  std::string expression;
  std::getline(fields, expression, ';');
  std::vector<detail::Extents> shapes;
  for (std::string shape; std::getline(fields, shape, ';');) {
    shapes.push_back(Sharding({}, parse_shape(shape), {}).global_shape());
  }
  const detail::DimRule rule = detail::parse_subscripts(expression, shapes);
  expect("each dim has its label's extent, or broadcasts", [&] {
    for (std::size_t operand = 0; operand < shapes.size(); ++operand) {
      detail::Extents labelled;
      for (const auto& dim : rule.inputs.at(operand)) {
        labelled.push_back(dim.broadcast ? 1 : rule.extents.at(dim.label));
      }
      if (labelled != shapes[operand]) return false;
    }
    return rule.result_shape().size() <= max_dims;
  });
}

const Register subscripts_target({"subscripts",
                                  {"ik,kj->ij;3,4;4,5", "ij,jk, kl;2,3;1,4;4,0", "ii->i;3,3",
                                   "...ab,b...->a...;7,1,2,3;3,5", ",Zz->;();2,2", "...;2,3,4",
                                   "α...,α行->行;2,3;2,4"},
                                  read_subscripts});

}  // namespace
}  // namespace ostraka::fuzz

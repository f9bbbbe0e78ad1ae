#include "form.hpp"

#include <algorithm>
#include <limits>
#include <ostraka/sharding/error.hpp>

#include "comm/context.hpp"

namespace ostraka::detail::experts {
namespace {

constexpr std::int64_t widest_token = std::int64_t{1} << 27;

void require_option(bool holds, const std::string& name, std::int64_t value,
                    const std::string& range) {
  if (holds) return;
  throw ShardingError("Dispatcher: " + name + " is " + std::to_string(value) + "; it must be " +
                      range);
}

}  // namespace

bool is_float(ElementType type) {
  return type == element_type_of<float> || type == element_type_of<double> ||
         type == element_type_of<float16> || type == element_type_of<bfloat16>;
}

DispatchForm::DispatchForm(const Mesh& group_mesh, const DispatchOptions& wanted)
    : group(group_mesh), options(wanted), ranks(group.size()), me(group.rank()) {
  const int experts = options.experts;
  require_option(experts >= 1, "experts", experts, "at least 1");
  require_option(options.k >= 1, "k", options.k, "at least 1");
  require_option(options.width >= 1 && options.width <= widest_token, "width", options.width,
                 "from 1 to " + std::to_string(widest_token));
  token_limit = std::numeric_limits<Index>::max() / options.k;
  const std::int64_t most = options.max_tokens.value_or(0);
  require_option(most >= 0 && most <= token_limit / ranks, "max_tokens", most,
                 "from 0 to " + std::to_string(token_limit / ranks));
  if (!is_float(options.type)) {
    throw ShardingError("Dispatcher: tokens of " + to_string(options.type) +
                        " cannot be weighted; use f32, f64, f16 or bf16");
  }

  std::vector<int>& table = options.expert_ranks;
  if (table.empty()) {
    const int share = (experts - 1) / ranks + 1;
    for (int expert = 0; expert < experts; ++expert) table.push_back(expert / share);
  }
  require_option(std::ssize(table) == experts, "the length of expert_ranks", std::ssize(table),
                 std::to_string(experts) + ", with one rank for each expert");
  holders = table;
  holders.push_back(me);
  std::ranges::sort(holders);
  holders.erase(std::unique(holders.begin(), holders.end()), holders.end());
  const auto holder_at = [&](int rank) {
    return static_cast<int>(std::ranges::lower_bound(holders, rank) - holders.begin());
  };
  own_holder = holder_at(me);
  std::vector<Index> held(holders.size());
  for (int expert = 0; expert < experts; ++expert) {
    const int rank = table[expert];
    require_option(rank >= 0 && rank < ranks, "expert_ranks[" + std::to_string(expert) + "]", rank,
                   "a position in the group, from 0 to " + std::to_string(ranks - 1));
    place_on_rank.push_back(held[holder_of.emplace_back(holder_at(rank))]++);
    if (rank == me) local_experts.push_back(expert);
  }
}

std::int64_t DispatchForm::most_parcels() const {
  return most_tokens() * std::min(options.k, ranks - 1);
}

std::int64_t DispatchForm::most_rows() const {
  return local_experts.empty() ? 0 : most_tokens() * ranks * options.k;
}

std::string DispatchForm::describe() const {
  std::string table;
  for (const int rank : options.expert_ranks) table += " " + std::to_string(rank);
  return "tokens of " + std::to_string(options.width) + " " + to_string(options.type) +
         ", k = " + std::to_string(options.k) +
         ", max_tokens = " + (options.max_tokens ? std::to_string(*options.max_tokens) : "none") +
         ", experts on ranks" + table;
}

}  // namespace ostraka::detail::experts

#include <algorithm>
#include <ostraka/comm/detail/agree.hpp>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/comm/detail/mesh_state.hpp>
#include <ostraka/sharding/error.hpp>

#include "mpi_support.hpp"

namespace ostraka::detail {
namespace {

/// The first byte of a record: a rank's text, or the class of its error.
struct Outcome {
  static constexpr char text = 'T';
  static constexpr char parse = 'P';
  static constexpr char sharding = 'S';
  static constexpr char comm = 'C';
  static constexpr char io = 'I';
  static constexpr char guard = 'G';
  static constexpr char other = 'E';
};

std::string attempt(const std::function<std::string()>& work) {
  try {
    return work();
  } catch (const ParseError& error) {
    return Outcome::parse + std::string(error.what());
  } catch (const ShardingError& error) {
    return Outcome::sharding + std::string(error.what());
  } catch (const CommError& error) {
    return Outcome::comm + std::string(error.what());
  } catch (const IoError& error) {
    return Outcome::io + std::string(error.what());
  } catch (const ImplicitRedistribution& error) {
    return Outcome::guard + std::string(error.what());
  } catch (const std::exception& error) {
    return Outcome::other + std::string(error.what());
  }
}

[[noreturn]] void throw_fault(char outcome, const std::string& message) {
  if (outcome == Outcome::parse) throw ParseError(message);
  if (outcome == Outcome::sharding) throw ShardingError(message);
  if (outcome == Outcome::comm) throw CommError(message);
  if (outcome == Outcome::io) throw IoError(message);
  if (outcome == Outcome::guard) throw ImplicitRedistribution(message);
  throw Error(message);
}

/// Throws the first fault. Every member holds the same records, so all throw the same error.
void throw_first_fault(const Group& group, const Records& records) {
  const auto fault = std::find_if(records.begin(), records.end(), [](const auto& entry) {
    return entry.second[0] != Outcome::text;
  });
  if (fault == records.end()) return;
  const std::string& record = fault->second;
  const bool everyone = std::ssize(records) == group.ranks.size() &&
                        std::all_of(records.begin(), records.end(),
                                    [&](const auto& entry) { return entry.second == record; });
  const std::string where = everyone ? "" : " (on " + name_ranks({group.ranks[fault->first]}) + ")";
  throw_fault(record[0], record.substr(1) + where);
}

Records outcomes(const Group& group, std::string_view operation, const std::string& mine) {
  if (group.position() < 0 && !mine.empty() && mine[0] != Outcome::text)
    throw_fault(mine[0], mine.substr(1));
  Records records = gather_records(group, operation, mine);
  throw_first_fault(group, records);
  return records;
}

RankList union_of(const RankList& first, const RankList& second) {
  std::vector<int> ranks;
  ranks.reserve(first.size() + second.size());
  for (int i = 0; i < first.size(); ++i) ranks.push_back(first[i]);
  for (int i = 0; i < second.size(); ++i) {
    if (first.position(second[i]) < 0) ranks.push_back(second[i]);
  }
  // Sorted, so that ranks which list the same members differently still meet.
  std::sort(ranks.begin(), ranks.end());
  return RankList(std::move(ranks));
}

}  // namespace

Group::Group(Context& group_context, RankList group_ranks)
    : context(group_context), ranks(std::move(group_ranks)) {}

Group::Group(const Mesh& mesh) : Group(*state_of(mesh).context, state_of(mesh).ranks) {}

Group::Group(const Mesh& first, const Mesh& second)
    : Group(*state_of(first).context, union_of(state_of(first).ranks, state_of(second).ranks)) {}

int Group::position() const { return ranks.position(context.rank()); }

void agree(const Group& group, std::string_view operation, const std::function<void()>& work) {
  outcomes(group, operation, attempt([&] {
             work();
             return std::string();
           }));
}

void agree_on(const Group& group, std::string_view operation,
              const std::function<std::string()>& describe) {
  const std::string call = std::string(operation) + " of ";
  const Records records =
      outcomes(group, operation, attempt([&] { return Outcome::text + call + describe(); }));
  std::map<std::string_view, int> votes;
  for (const auto& [position, record] : records) ++votes[record];
  if (votes.size() <= 1) return;

  const auto usual = std::max_element(records.begin(), records.end(), [&](auto& a, auto& b) {
    return votes[a.second] < votes[b.second];
  });
  const auto odd = std::find_if(records.begin(), records.end(),
                                [&](const auto& entry) { return entry.second != usual->second; });
  throw ShardingError(std::string(operation) + ": " + name_ranks({group.ranks[odd->first]}) +
                      " differs: it calls " + odd->second.substr(1) + ", but " +
                      name_ranks({group.ranks[usual->first]}) + " calls " +
                      usual->second.substr(1) + "; pass the same arguments on every rank");
}

}  // namespace ostraka::detail

// Arguments: `both` or `mpi`, then rows such as allreduce:1024. Prints a line of JSON for each.
#include "race.hpp"

#include <iostream>

namespace simulated {

void run(const std::vector<std::string>& arguments) {
  Rows rows = collective_rows();
  rows.merge(grid_rows());
  rows.merge(growth_rows());
  rows.merge(particle_rows());
  const bool with_ostraka = arguments.at(0) == "both";
  for (const std::string& row : std::span(arguments).subspan(1)) {
    const std::size_t colon = row.find(':');
    const Contest contest = rows.at(row.substr(0, colon))(std::stoi(row.substr(colon + 1)));
    const double ours = with_ostraka ? seconds_of(contest.ostraka) : 0;
    const double theirs = contest.mpi ? seconds_of(contest.mpi) : 0;
    require(!with_ostraka || contest.agree(), row + " differs from MPI's result");
    if (world_rank() != 0) continue;
    std::cout << R"({"row": ")" << row << R"(", "ostraka": )" << ours << R"(, "mpi": )" << theirs
              << R"(, "model": )" << contest.model_seconds << "}" << std::endl;
  }
}

}  // namespace simulated

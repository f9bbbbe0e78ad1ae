#include "commands/commands.hpp"
#include "launch.hpp"

namespace ostraka::cli {
namespace {

std::string run(const Options& options) {
  if (!options.usage_error.empty()) throw UsageError(options.usage_error);
  if (!options.help.empty()) return options.help;
  if (options.command == Command::show) return show(options);
  if (options.command == Command::plan) return plan(options);
  if (options.command == Command::redistribute) return redistribute(options);
  return info(options);
}

}  // namespace
}  // namespace ostraka::cli

int main(int argc, char** argv) {
  using namespace ostraka::cli;
  const Options options = parse_command_line(argc, argv);
  const Job job = [&] { return run(options); };
  const bool needs_mpi = options.command == Command::redistribute && options.help.empty();
  return needs_mpi ? run_on_all_ranks(job) : run_alone(job);
}

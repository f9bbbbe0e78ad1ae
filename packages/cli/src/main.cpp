#include "commands/commands.hpp"
#include "launch.hpp"

namespace ostraka::cli {
namespace {

std::string run(const Options& options) {
  if (!options.usage_error.empty()) throw UsageError(options.usage_error);
  if (!options.help.empty()) return options.help;
  if (options.command == Command::calibrate) return calibrate(options);
  if (options.command == Command::show) return show(options);
  if (options.command == Command::plan) return plan(options);
  if (options.command == Command::redistribute) return redistribute(options);
  if (options.command == Command::reshard) return reshard(options);
  if (options.command == Command::einsum) {
    return options.only_plan ? explain_einsum(options) : einsum(options);
  }
  return info(options);
}

}  // namespace
}  // namespace ostraka::cli

int main(int argc, char** argv) {
  using namespace ostraka::cli;
  const Options options = parse_command_line(argc, argv);
  const Job job = [&] { return run(options); };
  const bool runs_einsum = options.command == Command::einsum && !options.only_plan;
  const bool needs_mpi =
      (options.command == Command::redistribute || options.command == Command::reshard ||
       options.command == Command::calibrate || runs_einsum) &&
      options.help.empty();
  return needs_mpi ? run_on_all_ranks(job) : run_alone(job);
}

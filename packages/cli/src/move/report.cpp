#include "move/report.hpp"

#include "json.hpp"
#include "output.hpp"

namespace ostraka::cli {
namespace {

struct Totals {
  explicit Totals(const std::vector<MovedTensor>& tensors) {
    for (const MovedTensor& tensor : tensors) {
      elements += tensor.from.elements();
      received += tensor.received;
      seconds += tensor.seconds;
    }
  }

  std::int64_t elements = 0;
  std::int64_t received = 0;
  double seconds = 0;
};

}  // namespace

std::string report_as_json(const std::vector<MovedTensor>& tensors, const Reasons& left_out) {
  Json entries = Json::array();
  for (const MovedTensor& tensor : tensors) {
    entries.push_back({{"name", tensor.name},
                       {"shape", tensor.from.global_shape()},
                       {"dtype", tensor.dtype},
                       {"from", to_string(tensor.from.placements())},
                       {"to", to_string(tensor.to.placements())},
                       {"file_stem", tensor.file_stem},
                       {"received", tensor.received},
                       {"seconds", tensor.seconds}});
  }
  const Totals totals(tensors);
  return to_line({{"verified", true},
                  {"received", totals.received},
                  {"seconds", totals.seconds},
                  {"tensors", std::move(entries)},
                  {"left_out", left_out}});
}

std::string report_as_table(const std::vector<MovedTensor>& tensors, const Reasons& left_out,
                            int ranks) {
  constexpr std::size_t most_rows = 12;
  std::vector<TableRow> rows{{"tensor", "shape", "type", "from", "to", "received", "time"}};
  for (const MovedTensor& tensor : tensors) {
    if (rows.size() > most_rows) {
      rows.push_back(
          {"... and " + counted(std::ssize(tensors) - std::int64_t{most_rows}, "more tensor")});
      break;
    }
    rows.push_back({shortened(tensor.name, 48), to_string(tensor.from.global_shape()), tensor.dtype,
                    shortened(to_string(tensor.from.placements()), 40),
                    shortened(to_string(tensor.to.placements()), 40), with_commas(tensor.received),
                    duration(tensor.seconds)});
  }
  const Totals totals(tensors);
  return table(rows) + table(left_out_rows(left_out)) + "verified " +
         counted(totals.elements, "element") + " of " + counted(std::ssize(tensors), "tensor") +
         " on " + counted(ranks, "rank") + "; " + with_commas(totals.received) + " received in " +
         duration(totals.seconds) + '\n';
}

}  // namespace ostraka::cli

// Format 2 gives a rule for the file of a piece, so its size does not depend on the ranks.
#include <algorithm>

#include "formats/data_file_names.hpp"
#include "formats/headers.hpp"
#include "formats/manifest_fields.hpp"

namespace ostraka::detail {
namespace {

int read_number(const JsonFields& fields, const std::string& key, int least, int most) {
  const std::int64_t number = fields.integer(key);
  if (number >= least && number <= most) return static_cast<int>(number);
  fields.file.fail(fields.owner + " needs \"" + key + "\" between " + std::to_string(least) +
                   " and " + std::to_string(most));
}

NumberedFiles read_files(const JsonFields& manifest) {
  const auto named = DataEntry::parse("ostraka-" + manifest.text("save") + "-0.bin");
  if (!named) manifest.file.fail("it needs \"save\" as 16 hex digits");
  return {named->save, read_number(manifest, "files", 0, max_data_files),
          read_number(manifest, "files_per_folder", 1, max_data_files)};
}

void add_sizes(const JsonFields& manifest, const JsonFields& entry, std::vector<Placement>& cuts) {
  if (!entry.object.contains("sizes")) return;
  const json &numbers = entry.list("sizes"), &lists = manifest.list("sizes");
  if (numbers.size() != cuts.size()) entry.file.fail(entry.owner + " needs \"sizes\" for each cut");
  for (std::size_t axis = 0; axis < cuts.size(); ++axis) {
    const json& number = numbers[axis];
    if (number.is_null()) continue;
    if (!number.is_number_unsigned() || number.get<std::uint64_t>() >= lists.size() ||
        cuts[axis].kind() != Placement::Kind::shard) {
      entry.file.fail(entry.owner + " has \"sizes\" that are not listed, or not those of an S");
    }
    const JsonFields list{entry.file, lists[number.get<std::size_t>()], "a list of sizes"};
    cuts[axis] = Shard(cuts[axis].dim(), list.integers("of_pieces"));
  }
}

Holders read_writers(const JsonFields& entry, const MeshShape& grid) {
  const auto refuse = [&] {
    entry.file.fail(entry.owner + " has \"writers\" that do not fit its grid");
  };
  const std::vector<std::int64_t> sizes = entry.integers("writers"), kept = entry.integers("kept");
  Holders writers;
  try {
    writers.mesh = Grid(MeshShape(sizes));
  } catch (const Error&) {
    refuse();
  }
  if (std::ssize(kept) > grid.axes()) refuse();
  for (int i = 0; i < std::ssize(kept); ++i) {
    if (kept[i] >= std::ssize(sizes) || (i > 0 && kept[i] <= kept[i - 1])) refuse();
    if (sizes[kept[i]] != grid.size(i)) refuse();
    writers.kept |= only(static_cast<int>(kept[i]));
  }
  writers.parts = grid.size() / writers.mesh.count(writers.kept);
  if (writers.parts > writers.others()) refuse();
  writers.turn = read_number(entry, "turn", 0, writers.others() - 1);
  return writers;
}

}  // namespace

std::int64_t listed_sizes(const Sharding& cuts) {
  std::int64_t sizes = 0;
  for (const Placement& cut : cuts.placements()) {
    if (cut.kind() == Placement::Kind::sizes) sizes += std::ssize(cut.sizes());
  }
  return sizes;
}

void read_format_2(const JsonFields& manifest, Catalogue& catalogue) {
  const NumberedFiles& files = catalogue.numbered.emplace(read_files(manifest));
  std::map<std::string, Sharding> known;  // Tensors that are cut alike share their lists of sizes.
  std::int64_t sizes = 0;
  std::int64_t files_in_use = 0;
  for (const json& entry : manifest.list("tensors")) {
    StoredTensor& tensor = catalogue.tensors.emplace_back(read_tensor_entry(manifest.file, entry));
    const JsonFields fields{manifest.file, entry, excerpt(tensor.name)};
    std::string key;
    for (const char* field : {"shape", "grid", "cuts", "sizes"}) {
      key += entry.value(field, json()).dump();
    }
    const auto [cuts, is_new] = known.try_emplace(key);
    if (is_new) {
      cuts->second = read_cuts(fields, tensor.shape,
                               [&](auto& placements) { add_sizes(manifest, fields, placements); });
      sizes += listed_sizes(cuts->second);
      if (sizes > max_listed_sizes) throw UnreadableFile(manifest.file.path(), too_many_sizes);
    }
    tensor.cuts = cuts->second;
    tensor.writers = read_writers(fields, tensor.cuts.mesh_shape());
    tensor.first_file =
        read_number(fields, "first_file", 0, files.count - tensor.writers.mesh.positions);
    files_in_use += tensor.writers.mesh.positions;
  }
  if (files.count > files_in_use) manifest.file.fail("it has more \"files\" than its tensors use");
}

}  // namespace ostraka::detail

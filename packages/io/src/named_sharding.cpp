#include <map>
#include <ostraka/io/named_sharding.hpp>
#include <ostraka/io/text_file.hpp>

#include "formats/headers.hpp"
#include "rule_text.hpp"
#include "view/describe.hpp"

namespace ostraka {

std::vector<NamedSharding> load_rules(const std::string& path) {
  const std::string text = load_text(path, 4 * max_notation_bytes + 1);
  if (text.empty() || std::ssize(text) > 4 * max_notation_bytes) {
    throw IoError("cannot read '" + path + "': it is " +
                  (text.empty() ? "empty" : "past the limit of 4 MiB for rules"));
  }
  return detail::parse_rules(text, path);
}

std::vector<const NamedSharding*> match_names(const std::vector<NamedSharding>& entries,
                                              const std::vector<std::string>& names,
                                              const std::string& lack) {
  std::vector<const NamedSharding*> matches(names.size());
  std::map<std::string_view, std::size_t> numbers;
  for (std::size_t k = 0; k < names.size(); ++k) numbers.emplace(names[k], k);
  const auto is_exact = [&](const NamedSharding& entry) {
    return entry.origin.empty() && numbers.contains(entry.name);
  };
  for (const NamedSharding& entry : entries) {
    if (!is_exact(entry) || std::exchange(matches[numbers.at(entry.name)], &entry) == nullptr)
      continue;
    throw ShardingError(detail::in_quotes(entry.name) + " is listed twice");
  }
  for (const NamedSharding& entry : entries) {
    if (is_exact(entry)) continue;
    const detail::Glob glob(entry.name, detail::excerpt(entry.name));
    bool fits_any = false;
    for (std::size_t k = 0; k < names.size() && !entry.view.is_allocated(); ++k) {
      if (!glob.matches(names[k])) continue;
      fits_any = true;
      if (matches[k] == nullptr) matches[k] = &entry;
    }
    if (!fits_any && entry.origin.empty())
      throw ShardingError(lack + " named '" + entry.name + "'");
  }
  return matches;
}

std::vector<Placement> fit_to_dims(const PlacementSpec& given, const MeshShape& mesh, int dims) {
  if (given.sharding() != nullptr) return given.resolve(mesh, dims);
  // Resolved against so many dims, negative ones can still be told from the others.
  constexpr int plenty = 1 << 30;
  std::vector<Placement> placements = given.resolve(mesh, plenty);
  for (Placement& placement : placements) {
    if (!placement.is_cut()) continue;
    const int dim = placement.dim() < plenty / 2 ? placement.dim() : placement.dim() - plenty;
    placement =
        dim >= -dims && dim < dims ? placement.with_dim(dim < 0 ? dim + dims : dim) : Replicate{};
  }
  return placements;
}

Sharding sharding_from(const NamedSharding& entry, const std::string& name, const MeshShape& mesh,
                       const Shape& shape) {
  const bool is_exact = entry.name == name;
  const auto subject = [&] {
    const std::string source = !entry.origin.empty() ? entry.origin
                               : is_exact            ? ""
                                                     : detail::excerpt(entry.name);
    return (source.empty() ? "" : source + ", for ") + detail::in_quotes(name);
  };
  return detail::with_subject(subject, [&] {
    const int dims = static_cast<int>(shape.values().size());
    return Sharding(mesh, shape,
                    is_exact ? entry.placements : fit_to_dims(entry.placements, mesh, dims));
  });
}

}  // namespace ostraka

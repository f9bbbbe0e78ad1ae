#include "save/xdmf_file.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <ostraka/io/text_file.hpp>
#include <sstream>

#include "formats/headers.hpp"

namespace ostraka::detail {
namespace {

constexpr std::string_view xdmf_head =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<!-- Ostraka keeps one step on each line. -->\n"
    "<Xdmf Version=\"2.0\"><Domain>\n"
    "<Grid Name=\"steps\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
constexpr std::string_view xdmf_tail = "</Grid></Domain></Xdmf>\n";
constexpr std::string_view time_start = "\"><Time Value=\"";

/// Readers split a reference at its colon, and XML has no control characters.
std::string xml_name(const std::string& name) {
  const auto is_barred = [](unsigned char c) { return c < ' ' || c == ':'; };
  if (!is_utf8(name) || std::ranges::any_of(name, is_barred) || name.starts_with(' ') ||
      name.ends_with(' ')) {
    throw ShardingError("XDMF cannot refer to " + excerpt(name) +
                        "; name it in UTF-8, with no colon, control character or outer blank");
  }
  std::string text;
  for (const char c : name) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"';
    text += is_markup ? "&#" + std::to_string(int{c}) + ";" : std::string(1, c);
  }
  return text;
}

/// With as few digits as give them back, in any locale.
template <class Number>
std::string xml_numbers(const std::vector<Number>& numbers) {
  std::string text;
  for (const Number number : numbers) {
    if (!std::isfinite(static_cast<double>(number)))
      throw ShardingError("the time, spacing and origin of XDMF must be finite");
    char digits[32];
    text += (text.empty() ? "" : " ") +
            std::string(digits, std::to_chars(digits, digits + sizeof(digits), number).ptr);
  }
  return text;
}

/// ParaView misreads a grid of two dims, so that gets a third, of one point.
template <class Number>
std::string in_three_dims(std::vector<Number> numbers, std::size_t grid_dims, Number first) {
  if (grid_dims == 2) numbers.insert(numbers.begin(), first);
  return xml_numbers(numbers);
}

std::string xdmf_number_type(const PlannedTensor& tensor) {
  const std::string type = to_string(tensor.type);
  const bool is_byte = tensor.type.bytes == 1;
  if (type == "f32" || type == "f64") return "Float";
  if (type.starts_with('i')) return is_byte ? "Char" : "Int";
  if (type.starts_with('u')) return is_byte ? "UChar" : "UInt";
  throw ShardingError("XDMF cannot show " + excerpt(tensor.name) + ", which holds " + type +
                      "; cast it to float, or save it apart");
}

std::string xdmf_attribute(const PlannedTensor& tensor, const std::string& file,
                           const std::vector<std::int64_t>& grid) {
  const std::vector<std::int64_t>& shape = tensor.sharding.global_shape();
  const std::int64_t components = shape.size() > grid.size() ? shape.back() : 1;
  if (grid.size() < 2 || shape.size() > grid.size() + 1 || tensor.sharding.elements() == 0 ||
      components > 3 || !std::equal(grid.begin(), grid.end(), shape.begin())) {
    throw ShardingError(
        "XDMF cannot show " + excerpt(tensor.name) + ", of shape " + to_string(shape) +
        ": all need one grid of 2 or 3 dims, and may have one more for up to 3 components");
  }
  const std::string name = xml_name(tensor.name.substr(tensor.name.starts_with('/') ? 1 : 0));
  const char* kind = components == 1 ? "Scalar" : "Vector";
  return "<Attribute Name=\"" + name + "\" Center=\"Node\" AttributeType=\"" + kind +
         "\"><DataItem Format=\"HDF\" NumberType=\"" + xdmf_number_type(tensor) +
         "\" Precision=\"" + std::to_string(tensor.type.bytes) + "\" Dimensions=\"" +
         in_three_dims<std::int64_t>(shape, grid.size(), 1) + "\">" + file + ":/" + name +
         "</DataItem></Attribute>";
}

std::string xdmf_geometry(const std::vector<std::int64_t>& grid, const Xdmf& xdmf) {
  std::string text = R"(<Topology TopologyType="3DCoRectMesh" Dimensions=")" +
                     in_three_dims<std::int64_t>(grid, grid.size(), 1) +
                     R"("/><Geometry GeometryType="ORIGIN_DXDYDZ">)";
  for (auto [numbers, usual] : {std::pair(xdmf.origin, 0.0), {xdmf.spacing, 1.0}}) {
    if (numbers.empty()) numbers.assign(grid.size(), usual);
    if (numbers.size() != grid.size()) {
      throw ShardingError("the spacing and origin of XDMF need " + std::to_string(grid.size()) +
                          " numbers each, or none");
    }
    text += R"(<DataItem Format="XML" NumberType="Float" Precision="8" Dimensions="3">)" +
            in_three_dims(numbers, grid.size(), usual) + "</DataItem>";
  }
  return text + "</Geometry>";
}

/// Nothing if it is not as Ostraka writes it. Of a file that was cut short, the whole lines count.
std::optional<std::map<double, std::string>> xdmf_steps(std::string_view text) {
  if (!text.starts_with(xdmf_head) && !xdmf_head.starts_with(text)) return {};
  text.remove_prefix(std::min(text.size(), xdmf_head.size()));
  text = text.substr(
      0, text.ends_with(xdmf_tail) ? text.size() - xdmf_tail.size() : text.rfind('\n') + 1);
  std::map<double, std::string> steps;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t at = line.find(time_start);
    double time = NAN;
    if (at != std::string::npos)
      std::from_chars(line.data() + at + time_start.size(), line.data() + line.size(), time);
    if (!std::isfinite(time) || !steps.emplace(time, line).second) return {};
  }
  return steps;
}

}  // namespace

XdmfFile::XdmfFile(const std::string& hdf5_path, const std::vector<PlannedTensor>& tensors,
                   const Xdmf& xdmf, bool replace)
    : replace_(replace), time_(xdmf.time) {
  namespace fs = std::filesystem;
  path_ = xdmf.path.empty() ? fs::path(hdf5_path).replace_extension(".xdmf").string() : xdmf.path;
  if (!path_.ends_with(".xdmf") && !path_.ends_with(".xmf"))
    throw ShardingError("ParaView will not know '" + path_ + "'; end it in .xdmf or .xmf");
  const auto folder_of = [](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path).parent_path());
  };
  const std::string file = xml_name(
      (folder_of(hdf5_path) / fs::path(hdf5_path).filename()).lexically_relative(folder_of(path_)));

  const auto dims = [](const PlannedTensor& tensor) { return tensor.sharding.dims(); };
  std::vector<std::int64_t> grid = std::ranges::min(tensors, {}, dims).sharding.global_shape();
  if (grid.size() > 3) grid.resize(3);
  std::string attributes;
  for (const PlannedTensor& tensor : tensors) attributes += xdmf_attribute(tensor, file, grid);

  start_ = R"(<Grid GridType="Uniform" Name=")" + file + std::string(time_start);
  step_ = start_ + xml_numbers(std::vector{time_}) + "\"/>" + xdmf_geometry(grid, xdmf) +
          attributes + "</Grid>";
}

std::map<double, std::string> XdmfFile::old_steps() const {
  if (!std::filesystem::is_directory(std::filesystem::absolute(path_).parent_path()))
    fail_to_write(path_, "there is no such folder");
  const auto steps = xdmf_steps(std::filesystem::exists(path_) ? load_text(path_) : "");
  if (!steps && !replace_) {
    throw ShardingError("'" + path_ +
                        "' was written or edited by another program; name another path, or allow "
                        "its loss with {.replace = true}");
  }
  return steps.value_or(std::map<double, std::string>());
}

void XdmfFile::write() const {
  std::map<double, std::string> steps = old_steps();
  std::erase_if(steps, [&](const auto& step) { return step.second.starts_with(start_); });
  steps[time_] = step_;
  std::string text(xdmf_head);
  for (const auto& [time, line] : steps) text += line + '\n';
  save_text(path_, text.append(xdmf_tail), true);
}

}  // namespace ostraka::detail

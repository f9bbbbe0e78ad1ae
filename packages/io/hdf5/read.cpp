#include <bit>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "formats/hdf5.hpp"
#include "formats/headers.hpp"
#include "formats/json_fields.hpp"
#include "library.hpp"

namespace ostraka::detail {

class Hdf5Input {
 public:
  std::string path;
  h5::Id file;
  // The last dataset stays open, since slabs that follow each other share chunks.
  std::optional<std::string> name;
  h5::Id dataset;
};

namespace {

using h5::checked;
using h5::Id;

/// Returns why it cannot be a tensor, if it cannot.
std::string describe_dataset(hid_t dataset, StoredTensor& tensor) {
  const auto reading = h5::reading_of(Id(H5Dget_type(dataset)));
  if (!reading)
    return "holds strings, records or other elements that are not numbers of up to 64 bits";
  const Id space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return "has no shape";
  hsize_t extents[H5S_MAX_RANK];
  const int dims = checked(H5Sget_simple_extent_dims(space, extents, nullptr));
  if (dims > max_dims) return "has more than " + std::to_string(max_dims) + " dims";

  tensor.element_type = reading->element;
  tensor.big_endian = std::endian::native == std::endian::big;  // The library converts.
  tensor.shape.assign(extents, extents + dims);
  const auto bytes = bytes_within_limit(tensor);
  if (!bytes) return "is past the limit of 2^62 bytes";
  tensor.bytes = *bytes;
  const Id creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, dims, extents) == dims) {
    tensor.chunk.assign(extents, extents + dims);
  }
  return {};
}

bool has_members(hid_t object) {
  H5G_info_t group{};
  if (H5Iget_type(object) == H5I_GROUP) checked(H5Gget_info(object, &group));
  return group.nlinks > 0;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const H5A_operator2_t collect = [](hid_t, const char* name, const H5A_info_t*, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  checked(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

void list_datasets(hid_t file, Catalogue& catalogue) {
  std::vector<std::pair<std::string, H5L_type_t>> links;
  const H5L_iterate_t collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) {
    static_cast<std::vector<std::pair<std::string, H5L_type_t>>*>(list)->emplace_back(name,
                                                                                      link->type);
    return herr_t{0};
  };
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &links));

  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto& [name, type] = links[i];
    if (type != H5L_TYPE_HARD && type != H5L_TYPE_SOFT) {
      catalogue.left_out[name] = "is a link to another file; load it from there";
      continue;
    }
    if (type == H5L_TYPE_SOFT && H5Oexists_by_name(file, name.c_str(), H5P_DEFAULT) <= 0) continue;
    const Id object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
    // The library enters a group once, by its first hard link, and lists its members next.
    const bool entered = i + 1 < links.size() && links[i + 1].first.starts_with(name + '/');
    if (!entered && has_members(object)) {
      catalogue.left_out[name] = "is a further link to a group; use the group's other name";
    }
    if (!attribute_names(object).empty()) {
      catalogue.left_out[name + " attributes"] = "are not kept; only the root group's are";
    }
    if (H5Iget_type(object) != H5I_DATASET) continue;
    StoredTensor tensor;
    tensor.name = name;
    if (std::string reason = describe_dataset(object, tensor); reason.empty()) {
      catalogue.tensors.push_back(std::move(tensor));
    } else {
      catalogue.left_out[name] = std::move(reason);
    }
  }
}

void read_attributes(hid_t file, Catalogue& catalogue) {
  for (const std::string& name : attribute_names(file)) {
    const Id attribute(H5Aopen(file, name.c_str(), H5P_DEFAULT));
    const Id type(H5Aget_type(attribute)), space(H5Aget_space(attribute));
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) {
      catalogue.left_out.emplace(name, "is an attribute that is not one string");
      continue;
    }
    std::string value;
    if (H5Tis_variable_str(type) > 0) {
      char* text = nullptr;
      checked(H5Aread(attribute, type, static_cast<void*>(&text)));
      value = text != nullptr ? text : "";
      H5free_memory(text);
    } else {
      std::string text(H5Tget_size(type), '\0');
      checked(H5Aread(attribute, type, text.data()));
      value = text.substr(0, text.find('\0'));
    }
    if (is_utf8(name) && is_utf8(value)) {
      catalogue.metadata[name] = std::move(value);
    } else {
      catalogue.left_out.emplace(name, "is an attribute that is not UTF-8 text");
    }
  }
}

/// The arguments of a selection, one entry for each dim.
struct Hyperslab {
  void set(int dim, std::int64_t first, std::int64_t step, const Segment& segment) {
    start[dim] = first;
    stride[dim] = segment.count > 1 ? step : 1;
    count[dim] = segment.count;
    block[dim] = segment.length;
  }
  void select_in(hid_t space) const {
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, block));
  }

  hsize_t start[max_dims], stride[max_dims], count[max_dims], block[max_dims];
};

/// One request for each way to take one segment from every dim.
void read_tile(hid_t dataset, const Tile& tile, const Part& part) {
  const Id type = std::move(h5::reading_of(Id(H5Dget_type(dataset))).value().memory_type);
  const DimArray extents = part.extents();
  hsize_t held[max_dims];
  std::copy(extents.begin(), extents.end(), held);
  const Id file_space(H5Dget_space(dataset));
  const Id memory_space(H5Screate_simple(tile.dims, held, nullptr));

  std::array<std::size_t, max_dims> chosen{};
  for (bool more = true; more;) {
    Hyperslab in_file{}, in_memory{};
    for (int dim = 0; dim < tile.dims; ++dim) {
      const Segment& segment = segments_of(tile, dim)[chosen[dim]];
      in_file.set(dim, segment.source_start, segment.source_stride, segment);
      in_memory.set(dim, segment.target_start, segment.target_stride, segment);
    }
    if (tile.dims > 0) in_file.select_in(file_space);
    if (tile.dims > 0) in_memory.select_in(memory_space);
    checked(H5Dread(dataset, type, memory_space, file_space, H5P_DEFAULT, part.data));
    more = false;
    for (int dim = tile.dims - 1; dim >= 0 && !more; --dim) {
      more = ++chosen[dim] < segments_of(tile, dim).size();
      if (!more) chosen[dim] = 0;
    }
  }
}

}  // namespace

std::shared_ptr<Hdf5Input> open_hdf5(const std::string& path, Catalogue& catalogue) {
  const h5::Quiet quiet;
  try {
    auto input = std::make_shared<Hdf5Input>();
    input->path = path;
    input->file = Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    list_datasets(input->file, catalogue);
    read_attributes(input->file, catalogue);
    return input;
  } catch (const h5::Failure& failure) {
    fail_to_read(path, failure.what());
  }
}

void read_hdf5(Hdf5Input& input, const StoredTensor& tensor, const Tile& tile, const Part& part) {
  constexpr std::size_t cache_bytes = 16 << 20, cache_slots = 10'007;
  const h5::Quiet quiet;
  try {
    if (input.name != tensor.name) {
      const Id access(H5Pcreate(H5P_DATASET_ACCESS));
      checked(H5Pset_chunk_cache(access, cache_slots, cache_bytes, 1));
      input.dataset = Id(H5Dopen2(input.file, tensor.name.c_str(), access));
      input.name = tensor.name;
    }
    // The library leaves memory alone where a dataset was never written and has no fill value.
    H5D_space_status_t status{};
    H5D_fill_time_t fill_time{};
    checked(H5Pget_fill_time(Id(H5Dget_create_plist(input.dataset)), &fill_time));
    if (fill_time == H5D_FILL_TIME_NEVER) checked(H5Dget_space_status(input.dataset, &status));
    if (fill_time == H5D_FILL_TIME_NEVER && status != H5D_SPACE_STATUS_ALLOCATED) {
      std::fill_n(part.data, part.bytes(), std::byte{0});
    }
    read_tile(input.dataset, tile, part);
  } catch (const h5::Failure& failure) {
    fail_to_read(input.path, "in " + excerpt(tensor.name) + ", " + failure.what());
  }
}

}  // namespace ostraka::detail

// What an HDF5 file holds.
#include <bit>

#include "formats/hdf5.hpp"
#include "formats/headers.hpp"
#include "formats/json_fields.hpp"
#include "input.hpp"

namespace ostraka::detail {
namespace {

using h5::checked;
using h5::Id;

/// Returns why it cannot be a tensor, if it cannot.
std::string describe_dataset(hid_t dataset, const h5::Reading& reading, StoredTensor& tensor) {
  const Id space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return "has no shape";
  const std::vector<hsize_t> extents = h5::extents_of(space);
  tensor.shape.assign(extents.begin(), extents.end());
  tensor.shape.insert(tensor.shape.end(), reading.array.begin(), reading.array.end());
  if (tensor.shape.size() > max_dims) return "has more than " + std::to_string(max_dims) + " dims";

  tensor.element_type = reading.element;
  tensor.big_endian = std::endian::native == std::endian::big;  // The library converts.
  const auto bytes = bytes_within_limit(tensor);
  if (!bytes) return "is past the limit of 2^62 bytes";
  tensor.bytes = *bytes;

  const Id creation(H5Dget_create_plist(dataset));
  const bool chunked = H5Pget_layout(creation) == H5D_CHUNKED;
  if (chunked || !reading.array.empty()) {
    std::vector<hsize_t> chunk(extents.size(), 1);
    if (chunked) checked(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    tensor.chunk.assign(chunk.begin(), chunk.end());
    tensor.chunk.insert(tensor.chunk.end(), reading.array.begin(), reading.array.end());
    tensor.packed = H5Pget_nfilters(creation) > 0 || !reading.array.empty();
    if (bytes_within_limit({{}, tensor.chunk, tensor.element_type}).value_or(0) == 0) {
      throw h5::Failure("its chunks have an impossible shape");
    }
  }
  if (h5::is_virtual(dataset)) h5::Sources(dataset).require_unlimited();
  return {};
}

void add_dataset(hid_t dataset, const std::string& name, Catalogue& catalogue) {
  const auto reading = h5::reading_of(Id(H5Dget_type(dataset)));
  StoredTensor tensor;
  tensor.name = name;
  const std::string reason =
      reading ? describe_dataset(dataset, *reading, tensor)
              : "holds strings, records or other elements that are not numbers of up to 64 bits";
  if (!reason.empty()) return catalogue.left_out.add(name, reason);
  if (reading->is_enumeration) {
    catalogue.left_out.add(name + " labels", "are not kept; only the enumeration's numbers are");
  }
  catalogue.tensors.push_back(std::move(tensor));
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

/// `entered` tells whether the object's members are listed under this name.
void add_object(hid_t file, const std::string& name, bool entered, Catalogue& catalogue) {
  const Id object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
  if (!attribute_names(object).empty()) {
    catalogue.left_out.add(name + " attributes", "are not kept; only the root group's are");
  }
  if (H5Iget_type(object) == H5I_DATASET) return add_dataset(object, name, catalogue);
  if (H5Iget_type(object) != H5I_GROUP) return catalogue.left_out.add(name, "is a named type");
  if (entered) return;
  H5G_info_t group{};
  checked(H5Gget_info(object, &group));
  catalogue.left_out.add(name, group.nlinks == 0
                                   ? "is an empty group"
                                   : "is a further link to a group; use the group's other name");
}

/// `subject` is set to what is being looked at, for errors.
void list_objects(hid_t file, Catalogue& catalogue, std::string& subject) {
  std::vector<std::pair<std::string, H5L_type_t>> links;
  const H5L_iterate_t collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) {
    static_cast<std::vector<std::pair<std::string, H5L_type_t>>*>(list)->emplace_back(name,
                                                                                      link->type);
    return herr_t{0};
  };
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &links));

  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto& [name, type] = links[i];
    subject = "in " + excerpt(name) + ", ";
    if (type != H5L_TYPE_HARD && type != H5L_TYPE_SOFT) {
      catalogue.left_out.add(name, "is a link to another file; load it from there");
    } else if (type == H5L_TYPE_SOFT && H5Oexists_by_name(file, name.c_str(), H5P_DEFAULT) <= 0) {
      catalogue.left_out.add(name, "is a link that leads nowhere");
    } else {
      // The library enters a group once, by its first hard link, and lists its members next.
      const bool entered = i + 1 < links.size() && links[i + 1].first.starts_with(name + '/');
      add_object(file, name, entered, catalogue);
    }
  }
  subject.clear();
}

void read_attributes(hid_t file, Catalogue& catalogue) {
  for (const std::string& name : attribute_names(file)) {
    const Id attribute(H5Aopen(file, name.c_str(), H5P_DEFAULT));
    const Id type(H5Aget_type(attribute)), space(H5Aget_space(attribute));
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) {
      catalogue.left_out.add(name, "is an attribute that is not one string");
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
      catalogue.left_out.add(name, "is an attribute that is not UTF-8 text");
    }
  }
}

void look_at_user_block(hid_t id, const InputFile& file, Catalogue& catalogue) {
  hsize_t bytes = 0;
  checked(H5Pget_userblock(Id(H5Fget_create_plist(id)), &bytes));
  const std::string start = file.read_text(0, std::min<hsize_t>(bytes, 1 << 16));
  if (start.find_first_not_of('\0') == std::string::npos) return;
  catalogue.left_out.add("user block", "is not kept, such as MATLAB's header");
}

}  // namespace

std::shared_ptr<Hdf5Input> open_hdf5(const InputFile& file, Catalogue& catalogue) {
  const h5::Quiet quiet;
  std::string subject;
  try {
    auto input = std::make_shared<Hdf5Input>();
    input->path = file.path();
    input->file = h5::open_for_reading(file.path());
    list_objects(input->file, catalogue, subject);
    read_attributes(input->file, catalogue);
    look_at_user_block(input->file, file, catalogue);
    return input;
  } catch (const h5::Failure& failure) {
    if (failure.may_be_whole) throw UnreadableFile(file.path(), subject + failure.what());
    file.fail(subject + failure.what());
  }
}

}  // namespace ostraka::detail

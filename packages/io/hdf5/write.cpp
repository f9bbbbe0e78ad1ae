#include <set>

#include "formats/hdf5.hpp"
#include "formats/headers.hpp"
#include "library.hpp"

namespace ostraka::detail {
namespace {

/// More than the library's own records take.
hsize_t room_for(const std::vector<PlannedTensor>& tensors, const Metadata& metadata) {
  constexpr hsize_t per_group = 2048, per_dataset = 1024, per_attribute = 256;
  hsize_t bytes = 2 * per_group;
  std::set<std::string_view> groups;
  for (const PlannedTensor& tensor : tensors) {
    const std::string_view name = tensor.name;
    bytes += per_dataset + 4 * name.size();
    for (std::size_t end = 0; end < name.size(); ++end) {
      if (name[end] == '/' && groups.insert(name.substr(0, end)).second) bytes += per_group;
    }
  }
  for (const auto& [key, value] : metadata) bytes += per_attribute + 2 * key.size();
  return bytes;
}

/// The library does not recover from a write that fails, so it writes to `image` instead of a file.
/// Its records all go in one block at the start, so the image ends before the tensors' data.
h5::Id access_to_image(std::string& image, hsize_t room) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.udata = &image;
  callbacks.udata_copy = [](void* same) { return same; };
  callbacks.udata_free = [](void*) { return herr_t{0}; };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) { return herr_t{0}; };
  callbacks.image_realloc = [](void*, std::size_t bytes, H5FD_file_image_op_t,
                               void* text) noexcept -> void* {
    static_cast<std::string*>(text)->resize(bytes);
    return static_cast<std::string*>(text)->data();
  };
  h5::Id access(H5Pcreate(H5P_FILE_ACCESS));
  h5::checked(H5Pset_fapl_core(access, 1024, false));
  h5::checked(H5Pset_file_image_callbacks(access, &callbacks));
  h5::checked(H5Pset_meta_block_size(access, room));
  h5::checked(H5Pset_small_data_block_size(access, 0));  // Its rest would lie unused at the end.
  return access;
}

std::int64_t add_dataset(hid_t file, const PlannedTensor& tensor) {
  using h5::checked;
  const h5::Id link(H5Pcreate(H5P_LINK_CREATE)), creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_create_intermediate_group(link, 1));
  checked(H5Pset_char_encoding(link, H5T_CSET_UTF8));
  checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  checked(H5Pset_obj_track_times(creation, false));
  const std::vector<std::int64_t>& shape = tensor.sharding.global_shape();
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  const h5::Id space(H5Screate_simple(tensor.sharding.dims(), extents.data(), nullptr));
  const h5::Id dataset(H5Dcreate2(file, tensor.name.c_str(), h5::type_of(tensor.type), space, link,
                                  creation, H5P_DEFAULT));
  if (tensor.sharding.elements() == 0) return 0;
  return checked(static_cast<std::int64_t>(H5Dget_offset(dataset)));
}

void add_attribute(hid_t file, const std::string& key, const std::string& value) {
  const h5::Id type(H5Tcopy(H5T_C_S1)), space(H5Screate(H5S_SCALAR));
  h5::checked(H5Tset_size(type, H5T_VARIABLE));
  h5::checked(H5Tset_cset(type, H5T_CSET_UTF8));
  const h5::Id attribute(H5Acreate2(file, key.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  const char* text = value.c_str();
  h5::checked(H5Awrite(attribute, type, static_cast<const void*>(&text)));
}

}  // namespace

std::vector<std::int64_t> lay_out_hdf5(StagedFile& file, const std::vector<PlannedTensor>& tensors,
                                       const Metadata& metadata) {
  const h5::Quiet quiet;
  std::string subject, image;
  try {
    // It would first read a file that has the name.
    h5::Id created(H5Fcreate((file.path() + ".image").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT,
                             access_to_image(image, room_for(tensors, metadata))));
    std::vector<std::int64_t> offsets;
    for (const auto& [key, value] : metadata) {
      subject = "of the attribute " + excerpt(key) + ", ";
      add_attribute(created, key, value);
    }
    for (const PlannedTensor& tensor : tensors) {
      subject = "of the dataset " + excerpt(tensor.name) + ", ";
      offsets.push_back(add_dataset(created, tensor));
    }
    subject.clear();
    hsize_t bytes = 0;
    h5::checked(H5Fget_filesize(created, &bytes));
    h5::checked(H5Fclose(created.release()));
    file.reserve(static_cast<std::int64_t>(bytes));
    file.write(image.data(), std::min<hsize_t>(image.size(), bytes));
    return offsets;
  } catch (const h5::Failure& failure) {
    file.fail(subject + failure.what());
  }
}

}  // namespace ostraka::detail

#include <ostraka/sharding/detail/arithmetic.hpp>

#include "formats/hdf5.hpp"
#include "formats/headers.hpp"
#include "library.hpp"

namespace ostraka::detail {
namespace {

/// More than the library will write.
std::int64_t room_for(const std::vector<PlannedTensor>& tensors, const Metadata& metadata) {
  constexpr std::int64_t per_object = 4096;
  std::int64_t bytes = 4 * per_object;
  for (const PlannedTensor& tensor : tensors) {
    const std::int64_t objects = 1 + std::count(tensor.name.begin(), tensor.name.end(), '/');
    bytes = saturating_add(bytes, tensor.sharding.elements() * tensor.type.bytes +
                                      objects * per_object + 4 * std::ssize(tensor.name));
  }
  for (const auto& [key, value] : metadata) {
    bytes = saturating_add(bytes, per_object + 2 * std::ssize(key) + 2 * std::ssize(value));
  }
  return bytes;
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
  // The library does not recover from a write that fails, so a lack of room has to show first.
  file.reserve(room_for(tensors, metadata));
  const h5::Quiet quiet;
  std::string subject;
  try {
    h5::Id created(H5Fcreate(file.path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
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
    h5::checked(H5Fclose(created.release()));
    return offsets;
  } catch (const h5::Failure& failure) {
    file.fail(subject + failure.what());
  }
}

}  // namespace ostraka::detail

#include <ostraka/io/file_format.hpp>
#include <ostraka/kernels/blas.hpp>
#include <ostraka/view/build_info.hpp>

#include "commands/commands.hpp"
#include "json.hpp"
#include "output.hpp"

namespace ostraka::cli {

std::string version_line() { return "ostraka " + build_info().version; }

std::string info(const Options& options) {
  const BuildInfo built = build_info();
  const std::string blas = blas_name();
  const std::string hdf5 = hdf5_version(), libzip = libzip_version();
  if (options.json) {
    return to_line({{"version", built.version},
                    {"kokkos_version", built.kokkos_version},
                    {"back_ends", built.back_ends},
                    {"transport", built.transport},
                    {"mpi", built.mpi},
                    {"device_path", built.device_path},
                    {"blas", blas},
                    {"host_products", host_products()},
                    {"hdf5", hdf5.empty() ? Json() : Json(hdf5)},
                    {"libzip", libzip.empty() ? Json() : Json(libzip)},
                    {"instruction_set", built.instruction_set},
                    {"options", built.options}});
  }
  std::string back_ends;
  for (const std::string& name : built.back_ends) {
    back_ends += (back_ends.empty() ? "" : ", ") + name;
  }
  return table({{"Ostraka", built.version},
                {"Kokkos", built.kokkos_version},
                {"back ends", back_ends},
                {"transport", built.transport},
                {"MPI", built.mpi},
                {"device path", built.device_path},
                {"BLAS", blas},
                {"products", host_products()},
                {"HDF5", hdf5.empty() ? "none" : hdf5},
                {"libzip", libzip.empty() ? "none" : libzip},
                {"host kernels", built.instruction_set},
                {"built with", built.options}});
}

}  // namespace ostraka::cli

#include "mpi_support.hpp"

#include <algorithm>
#include <array>
#include <ostraka/sharding/error.hpp>

namespace ostraka::detail {

void throw_mpi_error(int code, const char* call) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw CommError(std::string(call) + " failed: " + std::string(text.data(), length));
}

bool try_receive(MPI_Comm comm, int& source, int tag, std::string& message) {
  int arrived = 0;
  MPI_Status status;
  check_mpi(MPI_Iprobe(source, tag, comm, &arrived, &status), "MPI_Iprobe");
  if (arrived == 0) return false;
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  source = status.MPI_SOURCE;
  message.resize(bytes);
  check_mpi(MPI_Recv(message.data(), bytes, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE),
            "MPI_Recv");
  return true;
}

std::string name_ranks(std::vector<int> ranks) {
  constexpr std::size_t most = 16;
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (std::size_t i = 0; i < std::min(most, ranks.size()); ++i) {
    text += (i == 0 ? "" : ", ") + std::to_string(ranks[i]);
  }
  if (ranks.size() > most) text += " and " + std::to_string(ranks.size() - most) + " more";
  return text;
}

}  // namespace ostraka::detail

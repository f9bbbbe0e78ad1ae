#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bench {

struct Meshes;

struct Row {
  std::string name;
  std::function<void(const std::string& name, const Meshes& meshes)> run;
  int ranks = 2;
};

std::vector<Row> memory_rows();
std::vector<Row> mpi_rows();
std::vector<Row> library_rows();
std::vector<Row> planning_rows();
std::vector<Row> local_einsum_rows();
std::vector<Row> gemm_rows();
std::vector<Row> operation_rows();
std::vector<Row> sweep_rows();
std::vector<Row> for_each_rows();
std::vector<Row> dispatch_rows();
std::vector<Row> moe_layer_rows();
std::vector<Row> halo_rows();
std::vector<Row> training_rows();
std::vector<Row> model_rows();
std::vector<Row> simulation_rows();
std::vector<Row> file_io_rows();
std::vector<Row> thread_rows();

}  // namespace bench

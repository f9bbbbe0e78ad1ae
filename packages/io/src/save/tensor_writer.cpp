#include <ostraka/io/detail/tensor_writer.hpp>

#include "formats/headers.hpp"
#include "parts/stream.hpp"
#include "save/sink.hpp"

namespace ostraka::detail {
namespace {

constexpr const char* saving = "save";

/// Gives the tensors the element types and orders that they have in the files, and finds layouts.
void fit_to_format(SavePlan& plan) {
  const bool has_orders = plan.format == Format::npy || plan.format == Format::checkpoint;
  std::int64_t dealt = 0;
  for (PlannedTensor& tensor : plan.tensors) {
    if (plan.format == Format::npy) tensor.type = npy_stored_type(tensor.type);
    tensor.column_major = tensor.column_major && has_orders && tensor.sharding.dims() > 1;
    const Holding holding{tensor.mesh, tensor.sharding, tensor.type, tensor.column_major};
    if (!has_terms(tensor.sharding)) {
      const Layout spread = spread_layout(holding, dealt);
      if (plan.format == Format::checkpoint ||
          has_long_runs(spread, uncut(tensor.sharding.global_shape()))) {
        plan.layouts.push_back(spread);
        continue;
      }
    }
    plan.layouts.push_back(slab_layout(holding, dealt));
  }
}

/// Gives every member the first one's strings, none of which holds a null character.
std::vector<std::string> tell_all(const Group& group, const std::vector<std::string>& strings) {
  std::string record;
  for (const std::string& text : strings) record.append(text).push_back('\0');
  std::vector<std::string> told;
  for (const auto& [position, heard] : gather_records(group, saving, record)) {
    for (std::size_t at = 0; at < heard.size(); at += told.back().size() + 1) {
      told.emplace_back(heard.c_str() + at);
    }
  }
  return told;
}

}  // namespace

struct TensorWriter::State {
  SavePlan plan;
  std::unique_ptr<Sink> sink{};
  Fault fault{saving};
  std::size_t written = 0;
};

TensorWriter::TensorWriter(const Group& group, const std::string& path, Format format,
                           const std::vector<PlannedTensor>& tensors, const SaveOptions& options)
    : state_(new State{{group, path, format, tensors, {}, options}}) {
  SavePlan& plan = state_->plan;
  agree(group, saving, [&] {
    require_storable(path, format, tensors, options);
    fit_to_format(plan);
  });
  state_->sink = format == Format::checkpoint ? make_checkpoint_sink(plan) : make_file_sink(plan);
  std::vector<std::string> told;
  agree(group, saving, [&] {
    if (group.position() == 0) told = state_->sink->create();
  });
  told = tell_all(group, told);
  agree(group, saving, [&] { state_->sink->join(std::move(told)); });
}

TensorWriter::~TensorWriter() = default;

void TensorWriter::write(const AnyShardedView& view) {
  State& state = *state_;
  const std::size_t number = state.written++;
  stream_parts(view, state.plan.layouts[number], Direction::save, state.fault,
               [&](const Part& part) { state.sink->write(number, part); });
  // Tensors on different meshes are written at the same time, so their ranks do not meet here.
  if (view.mesh().size() == state.plan.group.ranks.size()) {
    state.fault.throw_on_all(state.plan.group);
  }
}

void TensorWriter::commit() {
  const Group& group = state_->plan.group;
  Sink& sink = *state_->sink;
  state_->fault.attempt([&] { sink.finish(); });
  state_->fault.throw_on_all(group);
  agree(group, saving, [&] { sink.commit(); });
  agree(group, saving, [&] { sink.clean_up(); });
  // The next save may come from any rank, and must find the folder unlocked.
  agree(group, saving, [&] { state_->sink.reset(); });
}

}  // namespace ostraka::detail

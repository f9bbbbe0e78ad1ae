#include <ostraka/io/tensor_writer.hpp>

#include "comm/mesh_state.hpp"
#include "formats/headers.hpp"
#include "outside_saves.hpp"
#include "parts/tell.hpp"
#include "save/copies.hpp"
#include "save/group_writer.hpp"
#include "save/savers.hpp"
#include "view/describe.hpp"
#include "view/valid_type.hpp"

namespace ostraka {
namespace {

bool has_all_ranks_of(const Mesh& mesh, const Mesh& part) {
  return mesh == part || (detail::state_of(mesh).context == detail::state_of(part).context &&
                          detail::Group(mesh, part).ranks.size() == mesh.size());
}

std::string describe_planned(const PlannedTensor& tensor) {
  return detail::excerpt(tensor.name) + ", " + to_string(tensor.type) + " " +
         to_string(tensor.sharding) + (tensor.column_major ? " column-major" : "") +
         (tensor.first_copy_only ? " from the first copy" : "");
}

}  // namespace

struct TensorWriter::State {
  [[noreturn]] void refuse(const std::string& problem) const {
    throw ShardingError("cannot save to '" + path + "': " + problem);
  }

  void require_open() const {
    if (is_over) refuse("this TensorWriter has committed or failed; make a new one");
  }

  void check_next(const AnyShardedView& view) const {
    require_open();
    if (written == tensors.size()) refuse("all the planned tensors are written");
    const PlannedTensor& next = tensors[written];
    const bool knows_shape = detail::tensor_of(view).shape_known;
    if (view.mesh() != next.mesh || view.element_type() != next.type ||
        (knows_shape && view.sharding() != next.sharding)) {
      refuse("the next is " + describe_planned(next) + ", not " +
             describe(detail::tensor_of(view)));
    }
  }

  /// The layout is fixed by now, so it is too late to fall back on the first copy.
  void compare_copies(const NamedTensor& tensor) const {
    std::vector<PlannedTensor> next{tensors[written]};
    if (next[0].first_copy_only) return;
    detail::compare_copies(mesh, path, {tensor}, next);
    if (!next[0].first_copy_only) return;
    refuse("the copies of " + detail::excerpt(tensor.name) +
           " differ; if only their padding does, plan it with first_copy_only");
  }

  std::string path;
  FileFormat format;
  Mesh mesh;
  std::vector<PlannedTensor> tensors;
  Metadata metadata;
  std::optional<detail::GroupWriter> writer{};  ///< On the members.
  std::vector<NamedTensor> empty_pieces{};      ///< On the other ranks: what they have written.
  std::size_t written = 0;
  bool is_over = false;
};

TensorWriter::TensorWriter(const std::string& path, FileFormat format, const Mesh& mesh,
                           const std::vector<PlannedTensor>& tensors, const SaveOptions& options)
    : state_(new State{path, format, mesh, tensors, options.metadata}) {
  detail::collectively(mesh, detail::Fingerprint() + "TensorWriter", [&] {
    detail::agree_on(mesh, "save", [&] {
      std::string facts = "format " + std::to_string(static_cast<int>(format));
      for (const PlannedTensor& tensor : tensors) {
        if (tensor.sharding.mesh_shape() != tensor.mesh.shape() ||
            !has_all_ranks_of(mesh, tensor.mesh)) {
          state_->refuse(describe_planned(tensor) +
                         " needs a mesh of that shape among the ranks of " + to_string(mesh));
        }
        detail::require_valid(tensor.type);
        tensor.sharding.check_bytes(tensor.type.bytes);
        facts += "; " + detail::summary_of(describe_planned(tensor) + ", of ranks " +
                                           to_string(tensor.mesh));
      }
      if (options.xdmf) throw ShardingError("a TensorWriter writes no XDMF; call save");
      detail::require_storable(path, format, tensors, options);
      return "[" + detail::summary_of(facts) + "] to '" + path + "'";
    });
    if (mesh.contains_me()) state_->writer.emplace(mesh, path, format, tensors, options);
  });
}

TensorWriter::~TensorWriter() = default;

void TensorWriter::write(const AnyShardedView& view) {
  State& state = *state_;
  const detail::Group group(state.mesh);
  detail::agree(group, "save", [&] { state.check_next(view); });
  const NamedTensor tensor(state.tensors[state.written].name, view);
  if (!state.writer) {
    state.empty_pieces.push_back(tensor);
  } else {
    detail::collectively(group, fingerprint_of_save(group, {tensor}), [&] {
      state.compare_copies(tensor);
      state.is_over = true;  // A write that throws leaves a hole.
      state.writer->write(view);
      state.is_over = false;
    });
  }
  ++state.written;
}

void TensorWriter::commit() {
  State& state = *state_;
  detail::collectively(state.mesh, detail::Fingerprint() + "TensorWriter", [&] {
    state.require_open();
    if (state.written < state.tensors.size()) {
      state.refuse(detail::excerpt(state.tensors[state.written].name) + " is not written yet");
    }
    state.is_over = true;
    if (!state.writer) {
      return detail::note_outside_save(state.mesh, state.path, state.format, state.empty_pieces,
                                       state.metadata);
    }
    state.writer->commit();
    detail::note_own_save(state.mesh, state.path, state.format);
  });
}

}  // namespace ostraka

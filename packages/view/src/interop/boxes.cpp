#include <algorithm>
#include <cstring>
#include <ostraka/view/boxes.hpp>

#include "engine/call.hpp"
#include "engine/plan_cache.hpp"

namespace ostraka::detail {
namespace {

/// What all boxes of a call have in common. In a rank's record, its boxes follow.
struct BoxForm {
  ElementType type;
  Space space;

  friend bool operator==(const BoxForm&, const BoxForm&) = default;
};

BoxForm box_form(const Form& form) { return {form.type, form.memory->space}; }

std::string describe(const BoxForm& form) {
  return to_string(form.type) + (form.space == Space::device ? " in device memory" : "");
}

bool has_no_elements(const Piece& piece) {
  return std::count(piece.shape().begin(), piece.shape().end(), 0) > 0;
}

/// Throws `ShardingError` unless the box lies in the tensor. All empty boxes are alike.
Box checked_box(const BoxMemory& memory, const Mesh& mesh, std::span<const std::int64_t> shape) {
  const Piece& piece = memory.piece;
  const auto refuse = [&](const std::string& reason) {
    throw ShardingError("the box of " + quoted(memory.label) + ", with extents " +
                        to_string(piece.shape()) + " at offset " + to_string(memory.offset) + ", " +
                        reason);
  };
  if (piece.dims != std::ssize(shape) || memory.offset.size() != shape.size()) {
    refuse("needs as many dims as the shape " + to_string(shape));
  }
  Box box;
  box.fill({0, 0});
  if (has_no_elements(piece)) return box;
  if (piece.data == nullptr) refuse("is unallocated");
  if (!mesh.contains_me()) refuse("is on a rank outside the mesh " + to_string(mesh));
  for (int d = 0; d < piece.dims; ++d) {
    if (memory.offset[d] < 0 || memory.offset[d] > shape[d] - piece.extents[d]) {
      refuse("reaches outside the shape " + to_string(shape));
    }
    box[d] = {memory.offset[d], memory.offset[d] + piece.extents[d]};
  }
  return box;
}

std::string box_record(std::span<const LocalBox> boxes, const Mesh& mesh,
                       std::span<const std::int64_t> shape, bool written) {
  if (boxes.empty()) return "";
  const BoxForm form = box_form(contents_of(boxes[0]).piece);
  std::string record(reinterpret_cast<const char*>(&form), sizeof form);
  for (const LocalBox& local : boxes) {
    const BoxMemory& memory = contents_of(local);
    if (box_form(memory.piece) != form) {
      throw ShardingError("the box of " + quoted(memory.label) + " is " +
                          describe(box_form(memory.piece)) + ", but the first is " +
                          describe(form) + "; pass them in separate calls");
    }
    if (written && memory.piece.read_only) {
      throw ShardingError("the box of " + quoted(memory.label) + " is a View of const");
    }
    const Box box = checked_box(memory, mesh, shape);
    record.append(reinterpret_cast<const char*>(&box), sizeof box);
  }
  return record;
}

/// Tells the members each other's boxes. The result has no memory, and the boxes' type and space,
/// or those of `form` if there are no boxes at all.
Tensor share_boxes(const std::string& operation, std::span<const LocalBox> boxes, const Mesh& mesh,
                   const Shape& shape, const Form& form, bool written) {
  Tensor tensor{"", mesh, {}, {}};
  std::string mine;
  agree_on(mesh, operation, [&] {
    with_subject(
        [&] { return operation; },
        [&] {
          tensor.sharding = {mesh.shape(), shape, std::vector<Placement>(mesh.shape().axes())};
          mine = box_record(boxes, mesh, shape.values(), written);
        });
    return "boxes in the shape " + to_string(shape.values());
  });

  const Records records = gather_records(mesh, operation, std::move(mine));
  std::vector<std::vector<Box>> lists(mesh.contains_me() ? mesh.size() : 0);
  BoxForm common = box_form(form);
  for (const auto& [position, record] : records) {
    BoxForm theirs{};
    std::memcpy(&theirs, record.data(), sizeof theirs);
    if (position != records.begin()->first && theirs != common) {
      throw ShardingError(operation + ": position " + std::to_string(position) + " passes " +
                          describe(theirs) + ", but position " +
                          std::to_string(records.begin()->first) + " passes " + describe(common) +
                          "; all boxes need one element type and memory space");
    }
    common = theirs;
    lists[position].resize((record.size() - sizeof theirs) / sizeof(Box));
    std::memcpy(lists[position].data(), &record[sizeof theirs], record.size() - sizeof theirs);
  }
  const int dims = tensor.sharding.dims();
  static_cast<Form&>(tensor.piece) = {common.type, dims, &memory_of(common.space),
                                      false,       true, Order::right(dims)};
  tensor.cover = std::make_shared<const Cover>(dims, std::move(lists));
  return tensor;
}

Tensor holding(Tensor tensor, const std::string& label, Piece piece) {
  tensor.label = label;
  tensor.piece = std::move(piece);
  return tensor;
}

void exchange_boxes(const Execution& exec, const AnyShardedView& view,
                    const std::vector<LocalBox>& boxes, bool adds) {
  const char* const operation = adds ? "add_boxes" : "read_boxes";
  const Tensor& tensor = tensor_of(view);
  const Tensor all = share_boxes(operation, boxes, tensor.mesh, tensor.sharding.global_shape(),
                                 tensor.piece, !adds);
  if (!tensor.mesh.contains_me()) return;
  std::vector<AnyShardedView> own;
  for (const LocalBox& box : boxes) {
    own.emplace_back(holding(all, contents_of(box).label, contents_of(box).piece));
  }
  if (own.empty()) own.emplace_back(all);

  const Fields sources = adds ? Fields(own) : Fields(view);
  const Fields targets = adds ? Fields(view) : Fields(own);
  const auto prepare = [&] {
    const Tensor& source = tensor_of(sources[0]);
    const Tensor& target = tensor_of(targets[0]);
    MoveForm form(source, target, {});
    form.operation = operation;
    form.adds = adds;
    form.require_fit(sources[0], targets[0]);
    return with_subject([&] { return describe_move(source, target, operation); },
                        [&] { return cached_move(form); });
  };
  const auto move = checked_move(tensor.mesh, tensor.mesh, 1, prepare, operation);
  move->start(exec, sources, targets, false);
  move->complete(exec);
}

}  // namespace

const BoxMemory& contents_of(const LocalBox& box) { return box.memory_; }

BoxedView wrap_box(const LocalBox& box, const Mesh& mesh, const Shape& shape) {
  const BoxMemory& memory = contents_of(box);
  return collectively(mesh, Fingerprint() + "wrap_box", [&] {
    return BoxedView(holding(share_boxes("wrap_box", {&box, 1}, mesh, shape, memory.piece, false),
                             memory.label, memory.piece));
  });
}

void move_boxes(const Execution& exec, const AnyShardedView& view,
                const std::vector<LocalBox>& boxes, bool adds) {
  const ProfiledRegion region(adds ? "ostraka::add_boxes" : "ostraka::read_boxes");
  collectively(view.mesh(), fingerprint_of(view), [&] { exchange_boxes(exec, view, boxes, adds); });
}

}  // namespace ostraka::detail

namespace ostraka {

BoxedView BoxedView::with_piece(const std::string& label, detail::Piece piece) const {
  const detail::Tensor& tensor = detail::tensor_of(tensor_);
  const bool fits = detail::has_no_elements(tensor.piece)
                        ? detail::has_no_elements(piece)
                        : piece.extents == tensor.piece.extents && piece.data != nullptr;
  if (piece.dims != tensor.piece.dims || !fits) {
    throw ShardingError("with: " + detail::quoted(label) + " has extents " +
                        to_string(piece.shape()) + ", but this rank's box of " +
                        detail::quoted(tensor.label) + " needs memory for " +
                        to_string(tensor.piece.shape()));
  }
  return BoxedView(detail::holding(tensor, label, std::move(piece)));
}

}  // namespace ostraka

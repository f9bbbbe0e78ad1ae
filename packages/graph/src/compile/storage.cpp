#include "storage.hpp"

#include <algorithm>

#include "ops/call_form.hpp"
#include "ops/refit.hpp"
#include "view/out_of_memory.hpp"

namespace ostraka::detail::compiled {
namespace {

std::int64_t dense_bytes(const Piece& piece) {
  std::int64_t bytes = piece.type.bytes;
  for (const std::int64_t extent : piece.shape()) bytes *= extent;
  return bytes;
}

void point(Piece& piece, std::byte* data, const Tracker& owner) {
  piece.data = data;
  piece.owner = owner;
}

}  // namespace

Storage::Storage(const Plan& plan) : plan_(plan), held_(plan.slots.size()) {
  for (int slot = 0; slot < std::ssize(held_); ++slot) *held_[slot].tensor = plan.blank(slot);
}

bool Storage::attach() {
  for (int port = 0; port < std::ssize(plan_.ports); ++port) {
    const Tensor& given = tensor_of(plan_.ports[port].view_in_step());
    Held& held = held_[plan_.ports[port].slot];
    is_laid_out_ = is_laid_out_ && given.piece.strides == held.tensor->piece.strides;
    held.tensor->piece = given.piece;
    held.port = port;
  }
  const bool is_new = !is_laid_out_;
  if (is_new) lay_out();
  for (const Held& held : held_) {
    if (held.port < 0) continue;
    const Tensor& given = tensor_of(plan_.ports[held.port].view_in_step());
    point(held.tensor->piece, given.piece.data + held.offset, given.piece.owner);
    held.tensor->segment = given.segment;
  }
  return is_new;
}

void Storage::lay_out() {
  std::vector<std::size_t> last_use(held_.size());
  for (std::size_t at = 0; at < plan_.steps.size(); ++at) {
    last_use[plan_.steps[at].result] = at;
    for (const int input : plan_.steps[at].inputs) last_use[input] = at;
  }
  buffers_.clear();
  users_.clear();
  is_free_.assign(plan_.steps.size(), false);

  for (std::size_t at = 0; at < plan_.steps.size(); ++at) {
    const Step& step = plan_.steps[at];
    std::vector<int> dying;
    for (const int input : step.inputs) {
      place_fixed(input);
      if (last_use[input] == at && std::ranges::count(dying, input) == 0) dying.push_back(input);
    }
    place_fixed(step.result);
    if (plan_.slots[step.result].home == Slot::Home::pool && step.kind != Step::Kind::wait) {
      Held& result = held_[step.result];
      *result.tensor = plan_.blank(step.result);
      result.buffer = result.port = -1;
      result.offset = 0;
      is_free_[at] = place_as_view(step);
      if (!is_free_[at] && !place_in_input(step, dying)) place_in_pool(step, at);
      if (result.buffer >= 0) ++users_[result.buffer];
    }
    for (const int slot : step.inputs) {
      if (held_[slot].buffer >= 0) buffers_[held_[slot].buffer].last = at;
    }
    if (held_[step.result].buffer >= 0) buffers_[held_[step.result].buffer].last = at;
    for (const int slot : dying) {
      if (held_[slot].buffer >= 0) --users_[held_[slot].buffer];
    }
  }
  point_into_arena();
  is_laid_out_ = true;
}

void Storage::place_fixed(int slot) {
  const Slot& facts = plan_.slots[slot];
  Piece& piece = held_[slot].tensor->piece;
  if (piece.data != nullptr) return;
  if (facts.home == Slot::Home::constant) {
    piece = make_constant(plan_, slot);
  } else if (facts.home == Slot::Home::bucket) {
    const Allocation memory = allocate_bytes(*plan_.memory, "ostraka::bucket", dense_bytes(piece));
    // Room that this rank's pieces leave is reduced with them.
    fill_with_zeros(*plan_.memory, memory.data, dense_bytes(piece));
    point(piece, memory.data, memory.tracker);
  } else if (facts.home == Slot::Home::window) {
    place_fixed(facts.base);
    const Piece& bucket = held_[facts.base].tensor->piece;
    point(piece, bucket.data + facts.offset * facts.type.bytes, bucket.owner);
  }
}

bool Storage::place_as_view(const Step& step) {
  const Held& input = held_[step.inputs[0]];
  Held& result = held_[step.result];
  std::optional<Piece> piece;
  if (step.kind == Step::Kind::narrow) {
    piece = tensor_of(narrowed_to(input.view, result.tensor->sharding)).piece;
  } else if (step.pieces && step.operation->may_alias()) {
    piece = step.pieces->alias(input.tensor->piece, plan_.mesh.rank());
  }
  if (!piece) return false;
  result.buffer = input.buffer;
  result.port = input.port;
  result.offset = input.offset + (piece->data - input.tensor->piece.data);
  result.tensor->piece = std::move(*piece);
  result.tensor->piece.padded_view.reset();
  return true;
}

/// Overwriting an input that is read for the last time keeps the work in the cache.
bool Storage::place_in_input(const Step& step, const std::vector<int>& dying) {
  if (!step.pieces || !step.pieces->works_in_place()) return false;
  const Slot& result = plan_.slots[step.result];
  const auto found = std::ranges::find_if(dying, [&](int slot) {
    const Slot& input = plan_.slots[slot];
    return input.base == slot && held_[slot].buffer >= 0 && users_[held_[slot].buffer] == 1 &&
           input.sharding == result.sharding && input.type == result.type;
  });
  if (found == dying.end()) return false;
  held_[step.result].buffer = held_[*found].buffer;
  held_[step.result].tensor->piece = held_[*found].tensor->piece;
  return true;
}

void Storage::place_in_pool(const Step& step, std::size_t at) {
  Held& result = held_[step.result];
  Piece& piece = result.tensor->piece;
  std::vector<const AnyShardedView*> inputs;
  for (const int input : step.inputs) inputs.push_back(&view(input));
  piece.order = result_form({inputs}, piece.type, piece.dims).order;
  piece.strides = dense_strides(piece.order, piece.extents);

  result.buffer = static_cast<int>(buffers_.size());
  buffers_.push_back({dense_bytes(piece), at, at});
  users_.push_back(0);
  piece.data = reinterpret_cast<std::byte*>(this);  // Any address will do, until the arena is made.
}

void Storage::point_into_arena() {
  if (const std::int64_t bytes = place_in_arena(buffers_);
      bytes > arena_bytes_ || arena_.data == nullptr) {
    arena_ = {};
    arena_bytes_ = 0;
    try {
      arena_ = allocate_bytes(*plan_.memory, "ostraka::program", std::max<std::int64_t>(bytes, 1));
    } catch (const OutOfMemory& error) {
      const auto largest =
          std::ranges::max_element(buffers_, {}, &Lifetime::bytes) - buffers_.begin();
      const Slot& slot =
          plan_.slots[std::ranges::find(held_, largest, &Held::buffer) - held_.begin()];
      explain_out_of_memory(
          OutOfMemory(error.problem() + (", whose largest value is " + slot.label)), slot.sharding,
          slot.type, "cut the inputs, or redistribute that value, so that it is");
    }
    arena_bytes_ = bytes;
  }
  for (const Held& held : held_) {
    if (held.buffer >= 0)
      point(held.tensor->piece, arena_.data + buffers_[held.buffer].offset + held.offset,
            arena_.tracker);
  }
}

}  // namespace ostraka::detail::compiled

#include "tiling.hpp"

#include <bit>
#include <cmath>

#include "copy/block.hpp"
#include "kernels/map/formula.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace ostraka::detail {
namespace {

/// A loop up to this long would leave most of a vector empty.
constexpr std::int64_t short_loop = 5;
/// A kernel call on fewer elements spends most of its time starting.
constexpr std::int64_t worthwhile_call = 256;
/// The same for a formula's loop over one row, in bytes. Shorter rows are made dense first.
constexpr std::int64_t worthwhile_row = 512;

/// Larger ones, which only `transform` has, go one to a box.
constexpr std::int64_t largest_buffered_element = 256;

// The bytes of a box.
constexpr std::int64_t unbuffered_box = 64 << 10;
constexpr std::int64_t buffered_box = 8 << 10;
/// Streaming a box and fetching the next overlap only if boxes are this small.
constexpr std::int64_t streamed_box = 2 << 10;

std::int64_t widest_bytes(const TypedFormula& formula) {
  return std::ranges::max(std::span(formula.types).first(formula.arity + 1), {},
                          &ElementType::bytes)
      .bytes;
}

/// The loop along which a tensor is faster than along the lanes, if the box can hold one.
const Loop* crossing_loop(const Pass& pass, const Loop& lanes) {
  const Loop* crossing = nullptr;
  for (int tensor = 1; tensor <= pass.formula->arity && crossing == nullptr; ++tensor) {
    if (lanes.distance(tensor) <= 1 || pass.tensors[tensor].holds != PassTensor::Holds::memory)
      continue;
    const Loop& fastest = fastest_loop(pass, tensor);
    if (fastest.distance(tensor) < lanes.distance(tensor)) crossing = &fastest;
  }
  return crossing;
}

/// As much of a loop as fits, in whole vectors.
std::int64_t block_within(const Loop& loop, std::int64_t most) {
  return loop.extent <= most ? loop.extent
                             : std::max<std::int64_t>(most > 16 ? most / 16 * 16 : most, 1);
}

}  // namespace

int largest_tensor(const Pass& pass) {
  int largest = result_tensor;
  for (int tensor = 1; pass.fold && tensor <= pass.formula->arity; ++tensor) {
    if (pass.nest.elements(tensor) > pass.nest.elements(largest)) largest = tensor;
  }
  return largest;
}

bool may_stream(const Pass& pass) {
  const PassTensor& result = pass.tensors[result_tensor];
  const auto is_result = [&](const PassTensor& operand) {
    return operand.data != nullptr && operand.data == result.data;
  };
  return !pass.blend.reads_result &&
         std::none_of(pass.tensors + 1, pass.tensors + 1 + pass.formula->arity, is_result) &&
         pass.nest.elements(result_tensor) * result.type.bytes >= least_streamed_bytes;
}

int choose_partner(const Nest& loops, const Loop& lanes) {
  int longest = -1;
  for (int level = 0; level < loops.size(); ++level) {
    if (&loops[level] == &lanes) continue;
    if (loops[level].extent > 1 && loops[level].extent * lanes.extent >= worthwhile_call / 2)
      return level;
    if (longest < 0 || loops[level].extent > loops[longest].extent) longest = level;
  }
  return longest;
}

Tiling::Tiling(Pass& pass, std::int64_t threads) {
  const int guide = largest_tensor(pass);
  pass.nest.sort_by(
      [&](const Loop& loop) { return std::pair(loop.remoteness(guide), -loop.extent); });
  choose_loops(pass);
  if (widest_bytes(*pass.formula) > largest_buffered_element) {
    std::ranges::fill(in_place, true);
    return;
  }
  choose_access(pass);
  choose_blocks(pass);
  if (weights == simd::Weights::for_each_lane) keep_slabs_in_cache(pass);
  // Narrower boxes of the result change no sum.
  while (count_boxes(kept) < threads && rows().block > 1)
    kept[rows_at].block = ceil_div(rows().block, 2);
  while (count_boxes(kept) < threads && !lanes_are_folded && lanes().block > 64) {
    kept[lanes_at].block = ceil_div(lanes().block, 128) * 64;
  }
}

void Tiling::choose_loops(const Pass& pass) {
  const Nest& nest = pass.nest;
  const Loop* fastest = nest.begin();
  // A map takes short rows as one run, and so does a fold that adds many of them up. One that keeps
  // a total of each does if it can halve them until those are left.
  const int guide = largest_tensor(pass);
  const Loop first = nest.at(0), second = nest.at(1);
  const bool is_dense = first.stride[guide] == 1 && second.stride[guide] == first.extent;
  const bool is_one_run = second.is_folded()
                              ? second.extent >= (is_dense ? 16 : 64)
                              : first.is_folded() && is_dense && second.extent >= 32 &&
                                    std::has_single_bit(std::uint64_t(first.extent));
  if (pass.fold && fastest->extent <= short_loop && !is_one_run) {
    const Loop* longer = std::ranges::find_if(nest, [](const Loop& x) { return x.extent >= 32; });
    if (longer != nest.end()) fastest = longer;
  }
  const Loop* crossing = nest.size() > 0 ? crossing_loop(pass, *fastest) : nullptr;
  transposes = crossing != nullptr;

  int crossing_at = 0;
  for (const Loop& loop : nest) {
    Nest& side = pass.fold && loop.is_folded() ? folded : kept;
    if (&loop == fastest) lanes_at = side.size(), lanes_are_folded = &side == &folded;
    if (&loop == crossing) crossing_at = side.size(), buffers_terms = &side == &folded;
    side.add({loop.extent, loop.stride});
  }
  while (kept.size() < (lanes_are_folded ? 1 : 2)) kept.add({});
  while (folded.size() < (lanes_are_folded ? 2 : 1)) folded.add({});
  terms_at = transposes && buffers_terms ? crossing_at : choose_partner(folded, lanes());
  rows_at = transposes && !buffers_terms ? crossing_at : choose_partner(kept, lanes());
  if (transposes) return;
  const bool terms_fill_box =
      terms().extent > 1 && (terms().extent * lanes().extent >= worthwhile_call ||
                             (is_one_run && lanes().extent <= short_loop && second.is_folded()));
  buffers_terms = terms_fill_box
                      ? !lanes_are_folded || terms().remoteness(guide) < rows().remoteness(guide)
                      : terms().extent > rows().extent;
}

void Tiling::choose_access(Pass& pass) {
  const TypedFormula& formula = *pass.formula;
  const bool is_product =
      has_formula<formulas::Mul>(pass) && pass.fold.value_or(ReduceOp::sum) == ReduceOp::sum;
  if (is_product &&
      (!lanes().moves(1) || (lanes().moves(2) && pass.nest.elements(2) > pass.nest.elements(1)))) {
    std::swap(pass.tensors[1], pass.tensors[2]);
    for (Nest* side : {&kept, &folded, &pass.nest}) {
      for (Loop& loop : *side) std::swap(loop.stride[1], loop.stride[2]);
    }
  }
  const std::int64_t row_bytes = lanes().extent * widest_bytes(formula);
  // Gathering such an operand and computing would take turns, where one loop overlaps them.
  const auto has_long_steps = [&](int tensor) {
    return lanes().distance(tensor) > 1 && is_usable_as_it_is(pass, tensor) && !transposes &&
           row_bytes >= worthwhile_row;
  };
  const bool scales_rows =
      is_product && !lanes_are_folded && !lanes().moves(2) && is_usable_as_it_is(pass, 2);
  fused =
      pass.fold ? is_product || has_formula<formulas::Copy>(pass) : scales_rows && row_bytes >= 64;
  if (is_product && formula.on_strides != nullptr && has_long_steps(1) && !scales_rows)
    fused = false;
  if (fused && is_product)
    weights = scales_rows ? simd::Weights::for_all_lanes : simd::Weights::for_each_lane;

  const Loop& second = buffers_terms ? terms() : rows();
  const bool needs_dense = fused ? lanes().extent <= short_loop : row_bytes < worthwhile_row;
  for (int tensor = 0; tensor <= formula.arity; ++tensor) {
    const bool totals_adjoin = tensor == result_tensor && lanes_are_folded;
    const Loop& along = totals_adjoin ? rows() : lanes();
    const Loop& across = tensor == result_tensor ? rows() : second;
    const bool is_dense =
        totals_adjoin || across.extent == 1 || across.stride[tensor] == along.extent;
    in_place[tensor] = is_usable_as_it_is(pass, tensor) &&
                       (along.extent == 1 || along.stride[tensor] == 1) &&
                       (is_dense || !needs_dense);
  }
  if (weights == simd::Weights::for_all_lanes) in_place[2] = true;
  // Along the lanes, a fold of gathered vectors is as quick for all but the widest numbers.
  const bool fold_takes_strides =
      !is_product && widest_bytes(formula) >= (lanes_are_folded ? 2 : 1) * least_strided_bytes;
  const bool takes_strides = fused ? fold_takes_strides : formula.on_strides != nullptr;
  for (int tensor = 1; takes_strides && tensor <= formula.arity; ++tensor)
    in_place[tensor] = in_place[tensor] || has_long_steps(tensor);

  streams = !formula.costly && may_stream(pass);
  for (int tensor = 1; streams && tensor <= formula.arity; ++tensor) {
    prefetched[tensor] =
        in_place[tensor] &&
        pass.nest.elements(tensor) * formula.types[tensor].bytes * 2 >= least_streamed_bytes;
  }
}

void Tiling::choose_blocks(const Pass& pass) {
  Loop &lanes = (lanes_are_folded ? folded : kept)[lanes_at], &terms = folded[terms_at],
       &rows = kept[rows_at];
  const std::int64_t bytes = widest_bytes(*pass.formula), buffer = BlockBuffer::capacity / bytes;
  const bool reads_in_place =
      std::all_of(in_place + 1, in_place + 1 + pass.formula->arity, std::identity());
  const bool writes_in_place = in_place[result_tensor] && pass.blend.is_plain();
  // Terms are summed one after the other within a box, which must not take too many for that.
  constexpr std::int64_t most_terms = 64;

  if (fused && reads_in_place) {
    const std::int64_t box = unbuffered_box / bytes;
    // Along the lanes, four vectors of totals take a row's terms in turn.
    const std::int64_t row = lanes_are_folded ? 4 * most_terms * vector_bytes() / bytes : box;
    lanes.block = block_within(lanes, std::min(buffer, row));
    const bool terms_adjoin = terms.stride[1] == lanes.extent && lanes.extent < most_terms &&
                              !lanes_are_folded && weights == simd::Weights::none;
    terms.block = even_part(terms.extent, terms_adjoin ? box / 4 / lanes.block
                                                       : std::min(row / lanes.block, most_terms));
    if (terms.extent <= 8) terms.block = terms.extent;
    const bool buffers_totals = !writes_in_place || count_boxes(folded) > 1;
    const std::int64_t most_rows =
        buffers_totals ? buffer / (lanes_are_folded ? 1 : lanes.block) : box;
    rows.block = block_within(
        rows,
        std::min(most_rows, std::max<std::int64_t>(4 * box / (lanes.block * terms.block), 1)));
    return;
  }
  std::int64_t box =
      (transposes || (pass.fold && fused) ? BlockBuffer::capacity : buffered_box) / bytes;
  if (!pass.fold && reads_in_place && writes_in_place) box = unbuffered_box / bytes;
  if (!pass.fold && streams && reads_in_place) box = streamed_box / bytes;
  Loop& second = buffers_terms ? terms : rows;
  const auto side = std::int64_t(std::bit_floor(std::uint64_t(std::sqrt(box))));
  // Totals are read and written once for each box, so that should have several terms.
  const std::int64_t least_second = transposes ? side : buffers_terms && !lanes_are_folded ? 2 : 1;
  lanes.block = block_within(lanes, box / std::min(second.extent, least_second));
  second.block = block_within(second, box / lanes.block);
  if (buffers_terms && lanes.block >= most_terms) terms.block = std::min(terms.block, most_terms);
  if (buffers_terms && !fused) rows.block = block_within(rows, box / (lanes.block * terms.block));
}

/// A batch of small products that is the fastest dim uses each element several times. It goes slab
/// by slab, each of which is done while it is in the cache.
void Tiling::keep_slabs_in_cache(const Pass& pass) {
  constexpr double slab_bytes = 256 << 10;
  const double elements = pass.nest.elements(0) + pass.nest.elements(1) + pass.nest.elements(2);
  if (lanes_are_folded || !lanes().moves(1) || !lanes().moves(2) ||
      2 * pass.nest.steps() <= elements)
    return;
  const double share = slab_bytes / (elements * double(widest_bytes(*pass.formula)));
  const std::int64_t most =
      std::max<std::int64_t>(std::int64_t(std::min(share, 1.0) * double(lanes().extent)), 64);
  Loop slabs = kept.take(&kept[lanes_at]);
  slabs.block = std::min(slabs.block, block_within(slabs, most));
  rows_at -= rows_at > lanes_at ? 1 : 0;
  lanes_at = kept.size();
  kept.add(slabs);
}

}  // namespace ostraka::detail

#include "write_record.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace ostraka::detail {
namespace {

std::int64_t address_of(const std::byte* pointer) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(pointer));
}

std::uint32_t ceil_log2(std::int64_t number) {
  return static_cast<std::uint32_t>(std::bit_width(static_cast<std::uint64_t>(number - 1)));
}

/// The widest word that cuts items of this size, and that every address allows.
std::int64_t widest_word(const Record& record, const Nest& loops, std::int64_t item_bytes) {
  std::int64_t bits = 16 | item_bytes | address_of(record.to) | address_of(record.from);
  for (const Loop& loop : loops) bits |= loop.stride[result_tensor] | loop.stride[first_term];
  return bits & -bits;
}

/// Close to square, unless one loop is too short to fill its edge.
void choose_rectangle(Record& record, std::int64_t run, std::int64_t width) {
  const std::uint32_t area_shift = ceil_log2(block_units(record.unit_bytes));
  const std::uint32_t width_shift = std::min(area_shift / 2, ceil_log2(width));
  record.run_shift = std::min(area_shift - width_shift, ceil_log2(run));
  record.width_shift = area_shift - record.run_shift;
  record.runs = Divisor::of(((run - 1) >> record.run_shift) + 1);
  record.widths = Divisor::of(((width - 1) >> record.width_shift) + 1);
}

/// Sets the record's unit, and returns the loops over units.
Nest cut_into_units(Record& record, const TileNest& nest) {
  Nest loops = nest;
  const int outside = record.terms == 0 && nest.has_contiguous_rows() ? 1 : 0;
  const int crossing = nest.fastest_read(outside) - outside;
  const std::int64_t item =
      nest.job().result.type.bytes * (outside == 1 ? loops.take(loops.begin()).extent : 1);
  const std::int64_t unit = record.terms > 0 ? item : widest_word(record, loops, item);
  record.unit_bytes = static_cast<std::uint32_t>(unit);
  if (unit < item) {
    loops.add({item / unit, {{unit, unit}}});
    std::rotate(loops.begin(), loops.end() - 1, loops.end());
  } else if (crossing > 0 && loops[0].extent * loops[crossing].extent >= 64) {
    // A rectangle that would be nearly empty costs more than scattered reads.
    record.transposes = true;
    std::rotate(&loops[1], &loops[crossing], &loops[crossing] + 1);
    choose_rectangle(record, loops[0].extent, loops[1].extent);
  }
  return loops;
}

}  // namespace

std::size_t record_bytes(const TileJob& job, int loops) {
  // A copy may cut its elements into words, by one more loop.
  const std::size_t rest =
      computes(job) ? job.terms.size() * (loops + 1) * sizeof(std::int64_t) : sizeof(RecordLoop);
  return aligned_for_record(sizeof(Record) + loops * sizeof(RecordLoop) + rest);
}

const Record& write_record(const TileNest& nest, std::byte* place, const std::byte* device_place) {
  const TileJob& job = nest.job();
  Record& record = *new (place) Record{};
  record.to = nest.origin(job.result);
  record.from =
      job.terms.empty() ? device_place + offsetof(Record, constant) : nest.origin(job.terms[0]);
  if (job.terms.empty()) record.constant = identity_of(job.result.type, job.combine.op);
  record.terms = computes(job) ? static_cast<std::uint32_t>(job.terms.size()) : 0;

  const Nest loops = cut_into_units(record, nest);
  record.units = static_cast<std::uint32_t>(loops.steps());
  record.depth = loops.size();
  auto* written = reinterpret_cast<RecordLoop*>(place + sizeof(Record));
  for (const Loop& loop : loops)
    *written++ = {loop.stride[result_tensor], loop.stride[first_term], Divisor::of(loop.extent)};
  if (record.terms == 0) return record;

  record.from_kind = job.terms[0].type.kind;
  record.to_kind = job.result.type.kind;
  record.scales = job.combine.scales();
  record.combine = job.combine;
  auto* table = reinterpret_cast<std::int64_t*>(written);
  for (const TileOperand& term : job.terms) {
    *table++ = address_of(nest.origin(term)) - address_of(record.from);
    for (const Loop& loop : loops) *table++ = nest.stride(loop, term);
  }
  return record;
}

std::int64_t count_blocks(const Record& record) {
  if (!record.transposes) return (record.units - 1) / block_units(record.unit_bytes) + 1;
  const std::int64_t planes =
      record.units / record.loops()[0].extent.value / record.loops()[1].extent.value;
  return planes * record.runs.value * record.widths.value;
}

}  // namespace ostraka::detail

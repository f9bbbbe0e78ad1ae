#include "view/rows/row_router.hpp"

namespace ostraka::detail {

RowRouter::RowRouter(const RowGroup& group, std::string operation, std::string form,
                     std::int64_t most_bytes)
    : group_(group),
      operation_(std::move(operation)),
      form_(std::move(form)),
      form_hash_(std::hash<std::string>()(form_) | 1U),
      exchange_(std::make_shared<SparseExchange>(Group(group.context(), group.ranks),
                                                 operation_ + " on mesh " + to_string(group.mesh),
                                                 most_bytes)) {}

std::uint32_t RowRouter::run(const std::exception_ptr& fault) {
  const std::uint64_t hash = fault ? 0 : form_hash_;
  const auto [highest, inverted_lowest, serial] = exchange_->run({hash, ~hash, ++serial_});
  if (highest != form_hash_ || ~inverted_lowest != form_hash_) {
    // Every rank has now seen that something is wrong, so they can take the time to say what.
    agree_on({group_.context(), group_.ranks}, operation_, [&] {
      if (fault) std::rethrow_exception(fault);
      return form_;
    });
  }
  return serial_ = static_cast<std::uint32_t>(serial);
}

}  // namespace ostraka::detail

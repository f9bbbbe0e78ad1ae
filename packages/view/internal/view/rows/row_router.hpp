#pragma once

#include <exception>

#include "comm/sparse_exchange.hpp"
#include "view/rows/row_group.hpp"

namespace ostraka::detail {

/// The step before rows move: each rank tells its destinations what is coming, and so learns its
/// sources. One rank's fault is thrown on all. It takes about log(ranks) messages.
class RowRouter {
 public:
  /// Ranks must have equal `forms`. `most_bytes` is as for `SparseExchange`.
  RowRouter(const RowGroup& group, std::string operation, std::string form,
            std::int64_t most_bytes);

  /// `announce(exchange)` adds this rank's messages, or throws an `Error`. Returns a number that
  /// the whole group has, and that tells this routing from its neighbours. Collective.
  template <class Announce>
  std::uint32_t route(const Announce& announce) {
    std::exception_ptr fault;
    exchange_->clear();
    try {
      announce(*exchange_);
    } catch (const Error&) {
      fault = std::current_exception();
      exchange_->clear();
    }
    return run(fault);
  }

  /// It has the sources and their messages.
  const SparseExchange& outcome() const { return *exchange_; }

 private:
  std::uint32_t run(const std::exception_ptr& fault);

  RowGroup group_;
  std::string operation_, form_;
  std::uint64_t form_hash_;
  std::uint32_t serial_ = 0;
  std::shared_ptr<SparseExchange> exchange_;
};

}  // namespace ostraka::detail

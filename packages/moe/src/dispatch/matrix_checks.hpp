// Checks of a call's arguments, which build no text until one fails.
#pragma once

#include "batch_state.hpp"

namespace ostraka::detail::experts {

/// A View that the user passed. What is wrong with it is a `ShardingError`.
struct Argument {
  /// With `or_more`, there may be further rows. A View of no rows may have any columns.
  void require_shape(std::int64_t rows, std::int64_t columns, bool or_more = false) const;
  void require_float() const;
  void require_writable() const;
  /// `need` goes on from "it must".
  [[noreturn]] void refuse(const std::string& need) const;

  const char* operation;
  const char* name;
  const Matrix& matrix;
};

void require_batch_of(const DispatchForm& form, const char* operation, const BatchState* batch);

const char* name_of(TokenMove move);
constexpr bool goes_to_experts(TokenMove move) {
  return move == TokenMove::dispatch || move == TokenMove::combine_adjoint;
}

void check_call(const DispatchForm& form, const BatchState* batch, const TokenCall& call);

}  // namespace ostraka::detail::experts

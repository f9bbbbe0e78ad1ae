#pragma once

#include "token_codec.hpp"

namespace ostraka::detail::experts {

inline Footprint footprint_of(const Matrix& m) {
  return {m.data, m.type.bytes, 2, {m.rows, m.columns}, {m.row_stride, m.column_stride}};
}

/// Runs a dispatcher's moves.
class TokenMover final : public RowMover {
 public:
  TokenMover(std::shared_ptr<const DispatchForm> form, bool on_device);

  bool can_start(bool for_device) const {
    return for_device == on_device() && !requested && batch() == nullptr;
  }
  /// That of the move under way, if any.
  const BatchState* batch() const { return codec_.batch(); }

  /// The call must have been checked.
  void start(const Execution& exec, std::shared_ptr<const BatchState> batch, const TokenCall& call,
             bool overlapped);

 private:
  RowCodec& codec() override { return codec_; }
  std::string describe() const override;
  bool races_with(const Footprint& elements, Access access) const override;

  std::shared_ptr<const DispatchForm> form_;
  TokenCodec codec_;
  TokenMove move_ = TokenMove::dispatch;
  std::array<std::pair<Footprint, Access>, 4> accesses_{};
};

}  // namespace ostraka::detail::experts

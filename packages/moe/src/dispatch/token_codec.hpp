#pragma once

#include "matrix_checks.hpp"
#include "view/rows/row_mover.hpp"

namespace ostraka::detail::experts {

/// Round 0 carries tokens or their partial sums, and round 1, which only `combine_adjoint` has, the
/// weights' gradients. An item is one token, or one gradient.
class TokenCodec final : public RowCodec {
 public:
  TokenCodec(const DispatchForm& form, bool on_device);

  /// Holds the call's Views and its batch until `release`.
  void bind(const Execution& exec, std::shared_ptr<const BatchState> batch, const TokenCall& call);
  void release() override;
  /// Null between calls.
  const BatchState* batch() const { return batch_.get(); }
  RowQueue& kernels() override { return kernels_; }

  void begin_round(int round) override;
  std::int64_t item_bytes() const override;
  std::int64_t items_to(int peer) const override;
  std::int64_t items_from(int peer) const override;
  void pack(int peer, std::int64_t first, std::int64_t count, std::byte* wire,
            bool streaming) override;
  void unpack(int peer, std::int64_t first, std::int64_t count, const std::byte* wire) override;

 private:
  RowMemory packed(const std::byte* memory) const;
  void spread_visits(int source, std::int64_t first, std::int64_t count, const std::byte* wire);
  void sum_at_home(int destination, std::int64_t first, std::int64_t count, const std::byte* wire);
  SumJob sum_of_visits(std::int64_t first_visit, std::int64_t count, const RowMemory& to) const;
  void write_gradients(std::int64_t first_choice, std::int64_t count, const double* dots);

  const DispatchForm& form_;
  bool on_device_;
  RowQueue kernels_;
  ScratchBuffer parking_memory_;
  ScratchBuffer dot_memory_;

  // The current call.
  std::shared_ptr<const BatchState> batch_;
  const Tables* tables_ = nullptr;
  TokenMove move_ = TokenMove::dispatch;
  Matrix tokens_, rows_, combined_rows_, d_weights_;
  const double* weights_ = nullptr;  ///< Null if the move is not weighted.
  std::byte* parking_ = nullptr;
  double* dots_ = nullptr;  ///< Null unless the weights' gradients are wanted.
  bool streaming_ = false;
  int round_ = 0;
  std::int64_t awaited_parcels_ = 0;
};

}  // namespace ostraka::detail::experts

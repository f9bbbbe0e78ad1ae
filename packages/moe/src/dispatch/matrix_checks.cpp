#include "matrix_checks.hpp"

#include <ostraka/sharding/error.hpp>

namespace ostraka::detail {

Matrix::Matrix(const Piece& piece)
    : data(piece.data),
      type(piece.type),
      space(piece.memory->space),
      read_only(piece.read_only),
      rows(piece.extents[0]),
      columns(piece.extents[1]),
      row_stride(piece.strides[0]),
      column_stride(piece.strides[1]),
      owner(piece.owner) {
  if (piece.dims != 2) {
    throw ShardingError("token routing takes Views of two dims, and this one has " +
                        std::to_string(piece.dims) + "; reshape it to (tokens, width)");
  }
}

namespace experts {
namespace {

/// Refuses a target whose addresses meet another View's. Interleaved Views count as meeting.
void require_apart(const Argument& target, const Argument& other) {
  const auto begin = [](const Matrix& m) { return reinterpret_cast<std::uintptr_t>(m.data); };
  const auto end = [&](const Matrix& m) {
    const std::int64_t last = (m.rows - 1) * m.row_stride + (m.columns - 1) * m.column_stride;
    return begin(m) + (last + 1) * m.type.bytes;
  };
  const Matrix &a = target.matrix, &b = other.matrix;
  if (a.rows > 0 && b.rows > 0 && begin(a) < end(b) && begin(b) < end(a)) {
    target.refuse(std::string("not share memory with ") + other.name);
  }
}

bool is_same_view(const Matrix& a, const Matrix& b) {
  return a.data == b.data && a.row_stride == b.row_stride && a.column_stride == b.column_stride;
}

}  // namespace

void Argument::refuse(const std::string& need) const {
  throw ShardingError(std::string(operation) + ": " + name + " is " + to_string(matrix.type) +
                      " (" + std::to_string(matrix.rows) + ", " + std::to_string(matrix.columns) +
                      "); it must " + need);
}

void Argument::require_shape(std::int64_t rows, std::int64_t columns, bool or_more) const {
  const bool rows_fit = or_more ? matrix.rows >= rows : matrix.rows == rows;
  if (rows_fit && (matrix.columns == columns || matrix.rows == 0)) return;
  refuse("be (" + std::to_string(rows) + (or_more ? " or more, " : ", ") + std::to_string(columns) +
         ")");
}

void Argument::require_float() const {
  if (!is_float(matrix.type)) refuse("hold f32, f64, f16 or bf16");
}

void Argument::require_writable() const {
  if (matrix.read_only) refuse("not be const, since it is written");
  const bool repeats = (matrix.rows > 1 && matrix.row_stride == 0) ||
                       (matrix.columns > 1 && matrix.column_stride == 0);
  if (repeats && matrix.rows > 0) refuse("not have a stride of 0, since it is written");
}

void require_batch_of(const DispatchForm& form, const char* operation, const BatchState* batch) {
  if (batch != nullptr && batch->form.get() == &form) return;
  throw ShardingError(std::string(operation) + ": the batch is " +
                      (batch != nullptr ? "another Dispatcher's" : "empty") +
                      "; use one from this Dispatcher's route or make_batch");
}

const char* name_of(TokenMove move) {
  constexpr const char* names[] = {"dispatch", "combine", "dispatch_adjoint", "combine_adjoint"};
  return names[static_cast<int>(move)];
}

void check_call(const DispatchForm& form, const BatchState* batch, const TokenCall& call) {
  const char* operation = name_of(call.move);
  require_batch_of(form, operation, batch);
  const DispatchOptions& options = form.options;
  const bool forward = call.move == TokenMove::dispatch || call.move == TokenMove::combine;
  const Argument tokens{operation, forward ? "tokens" : "d_tokens", call.tokens};
  const Argument rows{operation, forward ? "rows" : "d_rows", call.rows};

  const auto require_same_space = [&](const Argument& argument) {
    if (argument.matrix.space == call.tokens.space) return;
    argument.refuse(std::string("be in ") + (call.tokens.space == Space::host ? "host" : "device") +
                    " memory, as " + tokens.name + " is");
  };
  const auto require_fit = [&](const Argument& argument, std::int64_t count, bool or_more) {
    if (argument.matrix.type != options.type) {
      argument.refuse("hold " + to_string(options.type) + ", the Dispatcher's type");
    }
    argument.require_shape(count, options.width, or_more);
    require_same_space(argument);
  };
  require_fit(tokens, batch->tokens, false);
  require_fit(rows, batch->choices.total(), true);
  (goes_to_experts(call.move) ? rows : tokens).require_writable();
  require_apart(rows, tokens);
  if (call.move != TokenMove::combine_adjoint) return;

  const Argument combined{operation, "rows", *call.combined_rows};
  const Argument d_weights{operation, "d_weights", *call.d_weights};
  require_fit(combined, batch->choices.total(), true);
  if (!is_same_view(call.rows, combined.matrix)) require_apart(rows, combined);
  d_weights.require_float();
  d_weights.require_shape(batch->tokens, options.k);
  d_weights.require_writable();
  require_same_space(d_weights);
  for (const Argument& other : {tokens, rows, combined}) require_apart(d_weights, other);
}

}  // namespace experts
}  // namespace ostraka::detail

#include <list>
#include <ostraka/ops/detail/einsum_operation.hpp>
#include <ostraka/ops/einsum.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>

#include "checked_call.hpp"
#include "engine/call.hpp"

namespace ostraka {
namespace detail {
namespace {

Prepared prepare_einsum(std::string_view expression, const EinsumArguments& arguments) {
  if (std::ssize(expression) > max_notation_bytes) {
    throw ParseError("einsum: the expression is over 1 MiB long");
  }
  Prepared prepared{std::make_shared<EinsumOperation>(std::string(expression),
                                                      arguments.conjugated(), arguments.options()),
                    nullptr};
  prepared.kernel = make_kernel(*prepared.operation, arguments.call());
  return prepared;
}

const EinsumOperation& einsum_of(const Prepared& prepared) {
  return static_cast<const EinsumOperation&>(*prepared.operation);
}

/// The plans of one-shot calls. It drops the least recently used ones.
class EinsumCache {
 public:
  const Prepared& find(std::string_view expression, const EinsumArguments& arguments) {
    const Call call = arguments.call();
    std::uint64_t key = std::hash<std::string_view>()(expression);
    for (int k = 0; k < call.size(); ++k) {
      key = hash_in(key, static_cast<std::int64_t>(call.input(k).sharding.hash()));
    }
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->key != key) continue;
      const EinsumOperation& operation = einsum_of(entry->prepared);
      if (operation.expression() == expression &&
          operation.conjugated() == arguments.conjugated() &&
          operation.options() == arguments.options() && entry->prepared.kernel->fits(call)) {
        entries_.splice(entries_.begin(), entries_, entry);
        return entry->prepared;
      }
    }
    make_room();
    return entries_.emplace_front(Entry{key, prepare_einsum(expression, arguments)}).prepared;
  }

 private:
  static constexpr std::size_t most_entries = 128;
  static constexpr std::int64_t most_bytes = 16 << 20;

  struct Entry {
    std::uint64_t key;
    Prepared prepared;
  };

  void make_room() {
    std::int64_t bytes = 0;
    std::size_t kept = 0;
    std::erase_if(entries_, [&](const Entry& entry) {
      bytes += entry.prepared.kernel->footprint();
      return ++kept >= most_entries || bytes > most_bytes;
    });
  }

  std::list<Entry> entries_;  ///< The most recently used first.
};

}  // namespace

Call EinsumArguments::call() const {
  if (count_ < 1 || count_ > max_operands) {
    throw ShardingError("einsum takes 1 to 64 operands, not " + std::to_string(count_));
  }
  return {{operands_.data(), static_cast<std::size_t>(count_)}, into_};
}

const EinsumOptions& EinsumArguments::options() const {
  static const EinsumOptions defaults;
  return options_ != nullptr ? *options_ : defaults;
}

AnyShardedView run_einsum(const Execution& exec, std::string_view expression,
                          const EinsumArguments& arguments) {
  static auto* const cache = new EinsumCache;
  const ProfiledRegion region("ostraka::einsum");
  const Call call = arguments.call();
  const auto prepare = [&]() -> const Prepared& { return cache->find(expression, arguments); };
  return checked_kernel("einsum", call, prepare).run(exec, call);
}

}  // namespace detail

struct Einsum::State : detail::Prepared {};

void Einsum::plan(std::string_view expression, const detail::EinsumArguments& arguments) {
  const detail::Call call = arguments.call();
  state_ = std::make_shared<State>(State{detail::prepare_einsum(expression, arguments)});
  detail::with_subject([&] { return describe_call(*state_->operation, call); },
                       [&] { state_->kernel->check(call); });
  enforce_guard(*state_->operation, *state_->kernel, call);
  state_->kernel->reserve(call);
}

Einsum::State& Einsum::state() const {
  if (!state_) throw Error("this Einsum is empty; assign it a plan first");
  return *state_;
}

AnyShardedView Einsum::run(const detail::Execution& exec,
                           const detail::EinsumArguments& arguments) const {
  const detail::ProfiledRegion region("ostraka::einsum");
  const detail::Call call = arguments.call();
  const auto prepare = [&]() -> const detail::Prepared& {
    if (detail::einsum_of(state()).conjugated() == arguments.conjugated()) return *state_;
    throw ShardingError(describe_call(*state_->operation, call) +
                        ": conj must mark the same operands as when the plan was made");
  };
  return checked_kernel("einsum", call, prepare).run(exec, call);
}

std::string Einsum::explain() const { return state().kernel->explain(); }

}  // namespace ostraka

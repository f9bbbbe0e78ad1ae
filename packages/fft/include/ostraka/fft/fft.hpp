/// @file
/// `forward` and `inverse` are collective over the mesh; the other calls are local. Views that do
/// not fit the plan are a `ShardingError`.
#pragma once

#include <memory>
#include <ostraka/ops/detail/math_records.hpp>
#include <ostraka/view/redistribution.hpp>
#include <string>

namespace ostraka {

/// A persistent plan for Fourier transforms between two tensors, each with any sharding or boxes.
/// It holds no Views, and running it allocates nothing. Copies share one plan.
class Fft {
 public:
  /// No plan yet: every call but assignment throws.
  Fft() = default;
  /// Plans for Views with the mesh, shardings, element types and memory space of these: as `rfftn`
  /// if `field` is real, and otherwise as `fftn`. Local. Throws `ShardingError` if they do not fit.
  Fft(const detail::MoveFields& field, const detail::MoveFields& spectrum);
  /// The same over these dims, with the others as a batch.
  Fft(const detail::MoveFields& field, const detail::MoveFields& spectrum,
      const detail::math::Dims& dims);

  /// Transforms each field into its spectrum, in turn. A field is kept, unless it is given as its
  /// spectrum too. Collective.
  template <detail::ExecutionSpace Exec>
  void forward(const Exec& exec, const detail::MoveFields& fields,
               const detail::MoveFields& spectra) const {
    run(exec, false, fields, spectra);
  }
  void forward(const detail::MoveFields& fields, const detail::MoveFields& spectra) const {
    run({}, false, fields, spectra);
  }

  /// The way back, scaled as `ifftn` is.
  template <detail::ExecutionSpace Exec>
  void inverse(const Exec& exec, const detail::MoveFields& spectra,
               const detail::MoveFields& fields) const {
    run(exec, true, spectra, fields);
  }
  void inverse(const detail::MoveFields& spectra, const detail::MoveFields& fields) const {
    run({}, true, spectra, fields);
  }

  /// The stages and moves of both directions, and this rank's scratch, for people.
  std::string explain() const;

 private:
  struct State;

  State& state() const;
  void run(const detail::Execution& exec, bool is_inverse, const Fields& sources,
           const Fields& targets) const;

  std::shared_ptr<State> state_;
};

}  // namespace ostraka

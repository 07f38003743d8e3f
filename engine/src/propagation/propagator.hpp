#pragma once

#include <cstddef>

#include "paulium/engine/propagate.hpp"
#include "propagation/settled.hpp"
#include "runtime/crew.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

/// The staged loop. Between stages the terms wait in bins, sorted by the cosets of the stage to
/// come. All its methods are collective.
class Propagator {
 public:
  /// With `settled`, terms that cannot contribute to its state may be skipped.
  Propagator(Crew& crew, const Program& program, const SettledQubits* settled = nullptr);

  /// Takes this rank's share of the operator, and drops what the options drop on input.
  void start(const PauliSum& op);
  /// Runs the program to its end.
  void run();

  const Layout& layout() const { return stage_.layout; }
  Terms take_terms() { return bins_.take_all(); }

 private:
  bool finished() const { return stage_.plan.begin == program_.size(); }
  void accept(Written written);
  void rebin(std::size_t expected_rows, bool cut = false);
  void shorten(std::size_t steps);
  std::size_t fit_stage();
  bool has_giant_coset() const;
  void run_stage(std::size_t expected_rows);

  Crew& crew_;
  Run& run_;
  const Program& program_;
  const SettledQubits* settled_;

  /// The stage to come, and what is known of the terms that wait for it.
  Stage stage_;
  Bins bins_;
  Census census_;
  Support support_;
  std::size_t basic_bins_ = 1;

  std::size_t gates_done_ = 0;
  std::size_t gates_ = 0;
};

}  // namespace paulium::engine

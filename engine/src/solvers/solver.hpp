#pragma once

#include <optional>
#include <span>
#include <vector>

#include "files/checkpoint.hpp"
#include "paulium/engine/solvers.hpp"
#include "sums/agreement.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"
#include "truncation/truncate.hpp"

namespace paulium::engine {

/// The ranks on which a call's operands meet.
Comm common_comm(const Options& options, std::initializer_list<std::span<const PauliSum>> operands);

void record_errors(const Dropped& so_far, Outcomes& outcomes);

/// What the solvers share: products that are cut by the run's options, and checkpoints. All its
/// methods are collective.
class Solver {
 public:
  Solver(const Options& options, const Comm& comm, const Symmetry& symmetry = {});

  Run& run() { return run_; }
  Crew& crew() { return crew_; }
  const Orbits* orbits() const { return orbits_ ? &*orbits_ : nullptr; }

  /// An operand as the solver stores it: spread, and by orbit if there is a symmetry.
  PauliSum take(const PauliSum& op, const char* name);

  /// The sum of the images, cut as it is.
  PauliSum combine(const std::vector<Image>& images, Width width);
  /// The same, cut as if it were normalised. `norm` gets its norm before the cut.
  PauliSum combine_normalised(const std::vector<Image>& images, Width width, Norm& norm);
  PauliSum cut(const PauliSum& op, double unit = 1) { return truncation_(op, unit); }

  Norm norm(const PauliSum& op) { return norm_of(run_, *op.data().terms, orbits()); }
  Complex overlap(const PauliSum& a, const PauliSum& b) { return overlap_of(run_, a, b, orbits()); }

  /// Runs `step` until `done()`, from a checkpoint if there is one and otherwise after `begin`.
  /// A checkpoint holds `sums` and the `numbers`.
  template <class Begin, class Done, class Step, class... Numbers>
  void iterate(Agreement& agreement, const std::vector<PauliSum*>& sums, Begin begin, Done done,
               Step step, Numbers&... numbers) {
    Checkpoint checkpoint(crew_, agreement.add("symmetries", symmetry_).add_options().check());
    const bool resumed = checkpoint.resume(sums.size(), [&](Archive& saved) {
      for (std::size_t k = 0; k < sums.size(); ++k) {
        auto& [width, layout, terms] = saved.sums[k];
        *sums[k] = make_sum(run_, width, std::move(layout), std::move(terms));
      }
      saved.notes.get(run_.stats.resumed_from_gate, numbers...);
    });
    if (!resumed) begin();
    for (std::size_t steps = run_.stats.resumed_from_gate; !done();) {
      step();
      ++steps;
      if (!checkpoint.due(done())) continue;
      Notes notes;
      notes.put(steps, numbers...);
      std::vector<SumView> views;
      views.reserve(sums.size());
      for (const PauliSum* sum : sums) views.push_back(view_of(*sum));
      checkpoint.save(views, notes);
    }
  }

 private:
  Run run_;
  Crew crew_;
  Symmetry symmetry_;
  std::optional<Orbits> orbits_;
  Truncation truncation_;
};

}  // namespace paulium::engine

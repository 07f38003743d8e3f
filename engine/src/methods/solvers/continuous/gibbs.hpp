#pragma once

#include "methods/solvers/continuous/integrator.hpp"
#include "sums/overlaps.hpp"

namespace paulium::engine {

/// What a thermal state gives at one β.
struct GibbsRow {
  std::vector<Complex> values{};
  /// The logarithm of Tr(exp(-βh)) / 2^n.
  double log_z = 0;
  double error_bound = 0;
  double discarded_norm = 0;
  /// Whether truncation has taken so much of the state that the rest means nothing.
  bool is_lost = true;
};

/// Takes the identity through imaginary time, by dρ/dβ = -{h, ρ} / 2. Truncation acts on ρ scaled
/// to an identity term of 1. All its methods are collective.
class Gibbs {
 public:
  /// h has no identity term. The state is lost once the discarded norm is `most_discarded` of its
  /// own. It refers to the solver and the βs.
  Gibbs(Solver& solver, const PauliSum& h, std::span<const double> betas,
        std::vector<PauliSum> observables, double most_discarded);
  Gibbs(const Gibbs&) = delete;
  Gibbs& operator=(const Gibbs&) = delete;

  void start();
  void step();
  bool finished() const { return reached_ == betas_.size(); }
  std::size_t reached() const { return reached_; }
  std::size_t size() const { return rho_.size(); }
  double suggest_threshold() const;
  /// One for each β.
  std::vector<GibbsRow> take_rows() { return std::move(rows_); }

  void describe(Snapshot& snapshot) const;
  void restore(Archive& saved);

 private:
  std::vector<Complex> probe(const PauliSum& rho);
  template <class Self, class Visit>
  static void visit_numbers(Self& self, Visit visit);

  Solver& solver_;
  std::span<const double> betas_;
  std::vector<std::size_t> order_;
  /// The last is the identity.
  std::vector<PauliSum> observables_;
  Overlaps overlaps_;
  Width width_;
  Integrator integrator_;
  double most_discarded_;

  PauliSum rho_;
  double beta_ = 0;
  double log_z_ = 0;
  std::size_t reached_ = 0;
  std::vector<GibbsRow> rows_;
};

}  // namespace paulium::engine

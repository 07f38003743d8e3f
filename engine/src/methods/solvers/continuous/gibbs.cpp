#include "methods/solvers/continuous/gibbs.hpp"

#include <algorithm>
#include <numeric>

#include "methods/solvers/continuous/times.hpp"

namespace paulium::engine {
namespace {

constexpr double kTolerance = 1e-12;

std::vector<PauliSum> with_identity(std::vector<PauliSum> sums) {
  sums.emplace_back("I");
  return sums;
}

}  // namespace

Gibbs::Gibbs(Solver& solver, const PauliSum& h, std::span<const double> betas,
             std::vector<PauliSum> observables, double most_discarded)
    : solver_(solver),
      betas_(betas),
      order_(betas.size()),
      observables_(with_identity(std::move(observables))),
      overlaps_(observables_),
      width_(width_of(h.width(), std::span(observables_).first(observables_.size() - 1))),
      integrator_(solver, Superoperator::times(h, Pairing::commuting, -1), width_,
                  [this](const PauliSum& rho) { return probe(rho); }),
      most_discarded_(most_discarded),
      rows_(betas.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t k) { return betas[k]; });
}

std::vector<Complex> Gibbs::probe(const PauliSum& rho) {
  std::vector<Complex> traces = overlaps_.with(solver_.run(), rho);
  // Tr(Aρ) is the conjugate of Tr(A†ρ). Adding 0 turns -0 into 0.
  for (Complex& trace : traces) trace = std::conj(trace) + Complex();
  return traces;
}

void Gibbs::start() {
  solver_.dropped_here() = {};
  solver_.allow_error_share(0);
  rho_ = solver_.cut(PauliSum("I").with_width(width_));
}

void Gibbs::step() {
  if (beta_ != betas_[order_[reached_]]) {
    integrator_.advance(rho_, beta_,
                        {.name = "betas",
                         .end = betas_[order_.back()],
                         .next_output = betas_[order_[reached_]],
                         .tolerance = kTolerance * solver_.norm(rho_).value()});
  }
  const Dropped so_far = solver_.dropped();
  const double trace = rho_.trace().real();
  // The last bits of the error figures depend on the threads, so they are rounded.
  const bool is_lost =
      !(trace > 0) ||
      static_cast<float>(so_far.norm() / solver_.norm(rho_).value()) > most_discarded_;
  if (is_lost) {
    reached_ = betas_.size();
    return;
  }
  for (; !finished() && betas_[order_[reached_]] <= beta_; ++reached_) {
    const std::size_t k = order_[reached_];
    std::vector<Complex> values =
        betas_[k] == beta_ ? probe(rho_) : integrator_.interpolate(betas_[k]);
    const double own_trace = values.back().real();
    values.pop_back();
    for (Complex& value : values) value /= own_trace;
    rows_[k] = {std::move(values), log_z_ + std::log(own_trace), so_far.sum(), so_far.norm(),
                !(own_trace > 0)};
  }
  log_z_ += std::log(trace);
  rho_ = rho_ / trace;
}

double Gibbs::suggest_threshold() const {
  return integrator_.suggest_threshold(1, beta_, solver_.dropped().sum());
}

template <class Self, class Visit>
void Gibbs::visit_numbers(Self& self, Visit visit) {
  visit(self.beta_, self.log_z_, self.reached_);
  Integrator::visit_pace(self.integrator_.pace, visit);
  for (auto& [values, log_z, error_bound, discarded_norm, is_lost] : self.rows_)
    visit(values, log_z, error_bound, discarded_norm, is_lost);
}

void Gibbs::describe(Snapshot& snapshot) const {
  snapshot.sums.push_back(view_of(rho_));
  visit_numbers(*this, [&](const auto&... numbers) { snapshot.stream.put(numbers...); });
}

void Gibbs::restore(Archive& saved) {
  rho_ = make_sum(solver_.run(), width_, std::move(saved.sums[0]));
  visit_numbers(*this, [&](auto&... numbers) { saved.stream.get(numbers...); });
  if (reached_ >= betas_.size()) WordStream::refuse();
}

}  // namespace paulium::engine

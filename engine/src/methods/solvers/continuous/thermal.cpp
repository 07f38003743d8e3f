// Thermal values, from neighbourhoods that grow until they settle.
//
// exp(-βh) of a large system is mostly products of distant terms. A cut loses them, and with them
// the value of a local string. So each string takes its value from a cluster of qubits around it.
// log Z is a sum of such local parts too: what each qubit adds to those before it.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "methods/solvers/continuous/clusters.hpp"
#include "methods/solvers/continuous/gibbs.hpp"
#include "methods/solvers/continuous/times.hpp"
#include "passes/budget.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/hermitian.hpp"

namespace paulium {
namespace {

using namespace engine;

/// A system of up to this many qubits is taken whole, under truncation and without it.
constexpr std::size_t kFewQubits = 10;
constexpr std::size_t kFewExactQubits = 12;
/// A value has settled when it is within the threshold of its limit, or within this.
constexpr double kFinestChange = 1e-6;
/// And when it is no more tied than that to the cluster's rim, or than this. A symmetry of h often
/// makes those ties harmless, unless they join the pieces of a string.
constexpr double kHarmlessTie = 1e-3;
/// Terms side by side pass on more of a correlation than the largest alone.
constexpr double kMarginOnCoupling = 2;
/// Where truncation keeps a value from settling, the best is taken if it moved by at most this.
constexpr double kMostDoubt = 1e-2;
/// A cluster that has lost this share of its state's norm is too large for the truncation.
constexpr double kMostDiscarded = 0.3;

/// The names of checkpoints have a step: this, or what a user of version 0.1 chose.
constexpr double kStepInName = 0.01;

/// Collective. Whether version 0.1 has saved this job with any other step of three digits.
bool was_saved_with_a_step(Run& run, const Agreement& so_far, std::span<const double> betas) {
  for (int power = -7; power <= 0 && !run.options().checkpoint.empty(); ++power) {
    for (int digits = 100; digits < 1000; ++digits) {
      Agreement whole = so_far;
      whole.add("betas", betas, digits / std::pow(10.0, -power))
          .add("symmetries", std::optional<Symmetry>());
      if (Checkpoint::exists(run, whole.add_options().name())) return true;
    }
  }
  return false;
}

[[noreturn]] void refuse(const std::string& what, double beta) {
  throw std::invalid_argument("thermal: at β = " + std::to_string(beta) + ", " + what +
                              ": keep more terms, or lower β");
}

/// The value of one quantity at one β, as its clusters grow.
struct LocalValue {
  /// Takes the value in the next cluster. `tie` bounds what its rim could still change.
  void add(const GibbsRow& row, double next, double tie, bool is_whole, double tolerance,
           double most_tie) {
    const double change = std::abs(next - last);
    // The changes fall about geometrically.
    const double to_come = is_whole ? 0 : change * std::min(1.0, 2 * change / last_change);
    const double rest = std::max(to_come, tie);
    const bool stalls = row.is_lost || (rest >= doubt && std::isfinite(doubt) &&
                                        row.discarded_norm > change && change >= last_change);
    if (!row.is_lost && rest <= doubt) {
      value = next;
      doubt = rest;
      error_bound = row.error_bound;
      discarded_norm = row.discarded_norm;
    }
    const bool settles = to_come <= tolerance && tie <= most_tie;
    is_open = !stalls && !settles;
    last = next;
    last_change = std::isfinite(change) ? change : 0;
  }

  double last = INFINITY;
  double last_change = 0;
  bool is_open = true;
  /// The best so far, and about how far it is from the limit.
  double value = 0;
  double doubt = INFINITY;
  double error_bound = 0;
  double discarded_norm = 0;
};

/// A string's value, or the part of log Z that a qubit adds.
struct Quantity {
  PauliString string;
  bool is_log_z = false;
};

class ThermalJob final : public Job {
 public:
  /// It refers to all of them.
  ThermalJob(Solver& solver, const PauliSum& h, std::span<const double> betas,
             std::span<const PauliSum> observables)
      : solver_(solver),
        h_(h),
        betas_(betas),
        observables_(observables),
        offset_(h.trace().real()),
        graph_(h, /*relabels=*/!solver.truncation().has_fixed_cuts() &&
                      solver.run().options().weight != Weight::majorana) {
    if (is_whole()) return;
    for (const Qubit qubit : graph_.qubits())
      quantities_.push_back({PauliString(Letter::Y, qubit), true});
    for (const PauliSum& op : observables) {
      op.gather().for_each_term([&](const Term& term) {
        if (places_.try_emplace(term.string.sparse_label(), quantities_.size()).second)
          quantities_.push_back({term.string});
      });
    }
    estimates_.assign(quantities_.size(), std::vector<LocalValue>(betas.size()));
  }

  Thermal result() const {
    const std::vector<double> zeros(betas_.size());
    Thermal found{{zeros, zeros}, std::vector<std::vector<Complex>>(betas_.size()), zeros};
    for (std::size_t k = 0; k < betas_.size(); ++k) {
      found.log_z[k] = -betas_[k] * offset_;
      is_whole() ? read_whole(k, found) : add_parts(k, found);
    }
    return found;
  }
  double suggested_threshold() const { return suggested_threshold_; }

 private:
  /// Where a quantity finds its numbers among the clusters of this level.
  struct Reading {
    std::size_t cluster = 0;
    /// For log Z: the same cluster without the qubit.
    std::size_t without = 0;
    ClusterProbes probes{};
    bool is_whole = false;
    bool is_split = false;
  };

  bool is_whole() const {
    const Options& options = solver_.run().options();
    const bool cuts =
        options.threshold > 0 || options.max_terms || solver_.truncation().has_fixed_cuts();
    return graph_.qubits().size() <= (cuts ? kFewQubits : kFewExactQubits);
  }
  double tolerance() const { return std::max(solver_.run().options().threshold, kFinestChange); }
  /// About how many terms a correlation passes before it is under the tolerance.
  double links_to_fade(double margin) const {
    const double per_link = std::tanh(margin * largest_of(betas_) * graph_.coupling());
    return per_link < 1 ? std::log(tolerance()) / std::log(per_link) : INFINITY;
  }
  bool is_open(std::size_t quantity) const {
    return std::ranges::any_of(estimates_[quantity], &LocalValue::is_open);
  }

  unsigned revision() const override { return 2; }
  bool finished() const override { return is_whole() ? !done_.empty() : clusters_.all().empty(); }
  void start() override { plan_level(); }

  void plan_level() {
    clusters_ = {};
    readings_.assign(quantities_.size(), {});
    for (std::size_t q = 0; q < quantities_.size(); ++q) {
      if (!is_open(q)) continue;
      solver_.run().poll();
      const auto& [string, is_log_z] = quantities_[q];
      const Qubit last = is_log_z ? string.support()[0] : ~Qubit{0};
      Cluster cluster = graph_.ball(graph_.joined(string.support(), links_to_fade(1)),
                                    level_ + (is_log_z ? 1 : 0), last);
      graph_.survey(cluster, links_to_fade(kMarginOnCoupling), last);
      Reading& reading = readings_[q];
      reading.is_whole = cluster.rim.empty();
      reading.is_split = cluster.is_split;
      reading.cluster = clusters_.add(graph_, cluster.qubits);
      reading.probes =
          clusters_.add_probes(reading.cluster, cluster, string, /*with_value=*/!is_log_z);
      if (!is_log_z) continue;
      cluster.qubits.pop_back();
      reading.without = clusters_.add(graph_, cluster.qubits);
    }
  }

  void open_cluster() {
    if (is_whole()) {
      gibbs_.emplace(solver_, h_ - offset_, betas_,
                     std::vector(observables_.begin(), observables_.end()), INFINITY);
    } else {
      const ClusterList::Entry& entry = clusters_.all()[done_.size()];
      gibbs_.emplace(solver_, entry.h, betas_, entry.probes, kMostDiscarded);
    }
  }

  void step() override {
    ++steps_;
    if (!gibbs_) open_cluster(), gibbs_->start();
    const std::size_t work = is_whole() ? 1 : clusters_.all().size();
    solver_.run().report(done_.size() * betas_.size() + gibbs_->reached(), work * betas_.size(),
                         gibbs_->size());
    if (!gibbs_->finished()) gibbs_->step();
    if (!gibbs_->finished()) return;
    if (const double suggested = gibbs_->suggest_threshold(); suggested > 0)
      suggested_threshold_ =
          suggested_threshold_ > 0 ? std::min(suggested_threshold_, suggested) : suggested;
    done_.push_back(gibbs_->take_rows());
    gibbs_.reset();
    if (is_whole() || done_.size() < work) return;
    read_level();
    done_.clear();
    ++level_;
    plan_level();
  }

  void read_level() {
    for (std::size_t q = 0; q < quantities_.size(); ++q) {
      for (std::size_t k = 0; k < betas_.size(); ++k) {
        LocalValue& estimate = estimates_[q][k];
        if (!estimate.is_open) continue;
        const Reading& reading = readings_[q];
        GibbsRow row = done_[reading.cluster][k];
        const bool is_log_z = quantities_[q].is_log_z;
        if (is_log_z) row.is_lost |= done_[reading.without][k].is_lost;
        const double value = row.is_lost ? 0
                             : is_log_z  ? row.log_z - done_[reading.without][k].log_z
                                         : row.values[reading.probes.value].real();
        const double per_link = std::tanh(kMarginOnCoupling * betas_[k] * graph_.coupling());
        const double tie = row.is_lost ? 0 : reading.probes.tie(row.values, betas_[k], per_link);
        estimate.add(row, value, tie, reading.is_whole, tolerance(),
                     std::max(tolerance(), reading.is_split ? 0 : kHarmlessTie));
        if (estimate.is_open || estimate.doubt <= std::max(kMostDoubt, tolerance())) continue;
        refuse("truncation keeps " +
                   (is_log_z ? "log_z" : "the value of " + quantities_[q].string.sparse_label()) +
                   " from settling as its neighbourhood grows",
               betas_[k]);
      }
    }
  }

  void read_whole(std::size_t k, Thermal& found) const {
    const GibbsRow& row = done_[0][k];
    if (row.is_lost) refuse("truncation has left no positive trace", betas_[k]);
    found.values[k] = row.values;
    found.log_z[k] += row.log_z;
    found.error_bound[k] = row.error_bound;
    found.discarded_norm[k] = row.discarded_norm;
  }

  void add_parts(std::size_t k, Thermal& found) const {
    for (std::size_t q = 0; q < quantities_.size(); ++q) {
      const LocalValue& estimate = estimates_[q][k];
      if (quantities_[q].is_log_z) found.log_z[k] += estimate.value;
      found.error_bound[k] = std::max(found.error_bound[k], estimate.error_bound + estimate.doubt);
      found.discarded_norm[k] = std::max(found.discarded_norm[k], estimate.discarded_norm);
    }
    for (const PauliSum& op : observables_) {
      ExactComplexSum sum;
      op.gather().for_each_term([&](const Term& term) {
        sum.add(term.coefficient * estimates_[places_.at(term.string.sparse_label())][k].value);
      });
      found.values[k].emplace_back(sum.re.value(), sum.im.value());
    }
  }

  /// Calls `visit` with the numbers that a checkpoint holds, once the level is known.
  template <class Self, class Visit>
  static void visit_numbers(Self& self, Visit visit) {
    for (auto& by_beta : self.estimates_) {
      for (auto& [last, last_change, is_open, value, doubt, error_bound, discarded_norm] : by_beta)
        visit(last, last_change, is_open, value, doubt, error_bound, discarded_norm);
    }
    for (auto& rows : self.done_) {
      for (auto& [values, log_z, error_bound, discarded_norm, is_lost] : rows)
        visit(values, log_z, error_bound, discarded_norm, is_lost);
    }
  }

  Snapshot snapshot() const override {
    Snapshot snapshot;
    snapshot.stream.put(steps_, level_, suggested_threshold_, done_.size());
    visit_numbers(*this, [&](const auto&... numbers) { snapshot.stream.put(numbers...); });
    snapshot.stream.put(gibbs_.has_value());
    // A checkpoint holds at least one sum.
    gibbs_ ? gibbs_->describe(snapshot) : snapshot.sums.push_back(view_of(nothing_));
    return snapshot;
  }

  void restore(Archive& saved) override {
    saved.stream.get(steps_, level_, suggested_threshold_);
    done_.assign(saved.stream.get_count(), std::vector<GibbsRow>(betas_.size()));
    visit_numbers(*this, [&](auto&... numbers) { saved.stream.get(numbers...); });
    solver_.run().stats.resumed_from_gate = steps_;
    plan_level();
    bool is_under_way = false;
    saved.stream.get(is_under_way);
    if (!is_under_way) return;
    if (finished() || (!is_whole() && done_.size() >= clusters_.all().size())) WordStream::refuse();
    open_cluster();
    gibbs_->restore(saved);
  }

  Solver& solver_;
  const PauliSum& h_;
  std::span<const double> betas_;
  std::span<const PauliSum> observables_;
  /// The identity in h only scales the state.
  double offset_;
  InteractionGraph graph_;
  std::vector<Quantity> quantities_;
  std::map<std::string, std::size_t> places_;
  /// By quantity, and then by β.
  std::vector<std::vector<LocalValue>> estimates_;

  std::size_t steps_ = 0;
  std::size_t level_ = 0;
  double suggested_threshold_ = 0;
  ClusterList clusters_;
  std::vector<Reading> readings_;
  /// By cluster, and then by β.
  std::vector<std::vector<GibbsRow>> done_;
  std::optional<Gibbs> gibbs_;
  const PauliSum nothing_;
};

}  // namespace

Thermal thermal(const PauliSum& h, std::span<const double> betas,
                std::span<const PauliSum> observables, const Options& options) {
  const Comm comm = common_comm(options, {{&h, 1}, observables});
  return comm.together([&] {
    check_options("thermal", options);
    const PauliSum real_h = as_hermitian(h, "h").gather();
    check_times(betas, "betas", false);
    if (std::ranges::any_of(betas, [](double beta) { return beta < 0; }))
      throw std::invalid_argument("betas must be 0 or more");
    width_of(h.width(), observables);
    Solver solver(options, comm);
    Agreement agreement(solver.run(), "thermal");
    const Agreement unfinished = agreement.add("operators", h, observables);
    agreement.add("betas", betas, kStepInName).check();
    ThermalJob job(solver, real_h, betas, observables);
    solver.run_to_end(job, agreement);
    if (solver.run().stats.resumed_from_gate == 0)
      solver.run().stats.checkpoint_outdated |=
          was_saved_with_a_step(solver.run(), unfinished, betas);
    Thermal result = job.result();
    check_budget(solver.run(), largest_of(result.error_bound));
    solver.run().stats.suggested_threshold = job.suggested_threshold();
    result.stats = solver.run().final_stats();
    return result;
  });
}

}  // namespace paulium

// The forward sweep propagates the operator. Each string of the result then gets the derivative of
// the value by its coefficient, which is its own expectation value. The backward sweep undoes the
// gates on both, and each rotation on the way reads off the derivative by its angle.
#include <bit>
#include <cmath>

#include "files/checkpoint.hpp"
#include "gradient/pull_back.hpp"
#include "paulium/transport/collectives.hpp"
#include "propagation/calls.hpp"
#include "propagation/propagator.hpp"
#include "propagation/small_angles.hpp"
#include "runtime/exact_sum.hpp"
#include "solvers/solver.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Undoing a gate leaves rounding where terms should cancel. Under this share of the largest
/// coefficient it is dropped, or it would breed.
constexpr double kResidue = 0x1p-47;
/// What the forward sweep dropped comes back as echoes near the threshold, which never cancel. In a
/// sum this large they would be most of the work, so the backward sweep doubles the threshold.
constexpr std::size_t kEchoesFrom = 4096;

class Sweeps {
 public:
  Sweeps(const Circuit& circuit, const State& state, const Options& options, const Comm& comm)
      : circuit_(circuit),
        state_(state),
        run_(options, comm),
        crew_(run_, options.threshold),
        propagator_(crew_) {}

  Gradient run(const PauliSum& op) {
    Checkpoint checkpoint(crew_, Agreement(run_, "gradient")
                                     .add("operators", op)
                                     .add("circuits", circuit_)
                                     .add("states", state_)
                                     .add_options()
                                     .check());
    prepare(op);
    if (!checkpoint.resume(0, [&](Archive& saved) { restore(saved); })) {
      propagator_.differentiate(nullptr);
      propagator_.start(op);
      propagator_.enter(segments_[0].forward);
    }
    const std::size_t last_leg = 2 * segments_.size() - 1;
    for (;; next_leg()) {
      while (!propagator_.finished()) {
        run_.report(propagator_.gates_done(), 2 * circuit_.size(), propagator_.size());
        propagator_.run_stage();
        if (checkpoint.due(leg_ == last_leg && propagator_.finished())) save(checkpoint);
      }
      if (leg_ == last_leg) break;
    }
    run_.report(2 * circuit_.size(), 2 * circuit_.size(), propagator_.size());
    return finish();
  }

 private:
  void prepare(const PauliSum& op) {
    sizes_ = sizes_of(run_, op);
    crew_.expect_sizes_up_to(sizes_.largest);
    Program program = compile(circuit_, run_.options(), Purpose::gradient);
    drop_idle_end(program, state_);
    set_paces(program, run_.options(), sizes_.typical);
    senses_.resize(std::count_if(circuit_.gates().begin(), circuit_.gates().end(),
                                 [](const Gate& gate) { return gate.kind == GateKind::rotation; }));
    for (const Operation& operation : program) {
      if (operation.tracking.sense != 0)
        senses_[operation.tracking.angle] = operation.tracking.sense;
    }
    segments_ = split_into_segments(std::move(program));
    // No coefficient exceeds the input's 1-norm, and no derivative by one exceeds 1 by much.
    slopes_ = {std::ldexp(1.5, sizes_.sum > 0 ? std::ilogb(sizes_.sum) + 4 : 0),
               std::vector<Word>(senses_.size())};
  }

  bool is_backward() const { return leg_ >= segments_.size(); }
  StoredSum take() { return {{kMaxQubits}, propagator_.layout(), propagator_.take_terms()}; }

  void next_leg() {
    ++leg_;
    StoredSum now = take();
    if (!is_backward()) {
      kept_.push_back({now.width, now.layout, copy_rows(run_, now.terms)});
    } else if (leg_ == segments_.size()) {
      turn_round(now);
    } else {
      now = pull_back(crew_, segments_[kept_.size()], std::move(kept_.back()), std::move(now));
      kept_.pop_back();
    }
    propagator_.adopt(std::move(now.layout), std::move(now.terms));
    propagator_.enter(is_backward() ? segments_[kept_.size()].backward() : segments_[leg_].forward);
  }

  void turn_round(StoredSum& now) {
    const RowShape from = now.terms.shape;
    const RowShape to{from.words, 3};
    const auto value_of = string_values(now.layout, state_);
    now.terms = map_rows(run_, now.terms.blocks, from, to, [&](const Word* row, Word* wider) {
      std::copy_n(row, from.stride(), wider);
      wider[from.stride()] = as_word(value_of(row));
      return true;
    });
    auto parts =
        fold_rows(run_, now.terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
          const double value = as_double(row[from.stride()]);
          if (value != 0) sum.re.add(value * as_double(row[from.words]));
        });
    const double value = total(run_, parts).real();
    result_ = {crew_.outcome(), value};
    crew_.raise_threshold(kResidue * sizes_.largest);
    if (run_.stats.peak_terms >= kEchoesFrom) crew_.raise_threshold(2 * run_.options().threshold);
    propagator_.differentiate(&slopes_);
  }

  std::vector<Word> summed_slopes() const {
    std::vector<Word> sums = slopes_.sums;
    transport::all_reduce(run_.comm(), sums, transport::Reduction::sum);
    return sums;
  }

  Gradient finish() {
    const std::vector<Word> sums = summed_slopes();
    const int last_place = std::ilogb(slopes_.grid) - 52;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const auto units = static_cast<double>(std::bit_cast<std::int64_t>(sums[k]));
      result_.gradient.push_back(senses_[k] * std::ldexp(units, last_place) + 0.0);
    }
    run_.stats.suggested_threshold =
        suggest_threshold(circuit_, sizes_.largest, run_.options().threshold, result_.error_bound);
    result_.stats = run_.final_stats();
    return std::move(result_);
  }

  void save(Checkpoint& checkpoint) {
    Notes notes;
    notes.put(leg_, result_.value, result_.error_bound, result_.discarded_norm, summed_slopes());
    propagator_.describe(notes);
    std::vector<SumView> views{propagator_.view()};
    for (const auto& [width, layout, terms] : kept_) {
      views.push_back({width, layout, terms.shape, {&terms.blocks, 1}});
    }
    checkpoint.save(views, notes);
  }

  void restore(Archive& saved) {
    std::vector<Word> sums;
    saved.notes.get(leg_, result_.value, result_.error_bound, result_.discarded_norm, sums);
    const std::size_t kept = is_backward() ? 2 * segments_.size() - 1 - leg_ : leg_;
    if (sums.size() != slopes_.sums.size() || saved.sums.size() - 1 != kept) Notes::refuse();
    if (run_.comm().rank() == 0) slopes_.sums = std::move(sums);
    std::move(saved.sums.begin() + 1, saved.sums.end(), std::back_inserter(kept_));
    propagator_.differentiate(is_backward() ? &slopes_ : nullptr);
    propagator_.restore(std::move(saved.sums[0]), saved.notes);
    run_.stats.resumed_from_gate = propagator_.gates_done();
  }

  const Circuit& circuit_;
  const State& state_;
  Run run_;
  Crew crew_;
  Propagator propagator_;
  Sizes sizes_;
  std::vector<Segment> segments_;
  /// For each rotation: 1 or -1, or 0 if it acts on nothing.
  std::vector<double> senses_;

  /// Counts the segments forward, and goes on counting on the way back.
  std::size_t leg_ = 0;
  /// The operator at the start of each segment after the first, up to the current one.
  std::vector<StoredSum> kept_;
  Slopes slopes_;
  Gradient result_;
};

}  // namespace

Gradient gradient(const PauliSum& op, const Circuit& circuit, const State& state,
                  const Values& parameters, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    require_heisenberg(options, "gradient");
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    const Circuit bound = circuit.bind(parameters);
    Gradient result = Sweeps(bound, state, options, comm).run(as_hermitian(op, "gradient: op"));
    auto slope = result.gradient.begin();
    for (const Gate& gate : circuit.gates()) {
      if (gate.kind != GateKind::rotation) continue;
      for (const auto& [name, factor] : gate.angle.multiples)
        result.by_parameter[name] += factor * *slope;
      ++slope;
    }
    return result;
  });
}

}  // namespace paulium

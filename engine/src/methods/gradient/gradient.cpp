// The forward sweep propagates the operator. Each string of the result then gets the derivative of
// the value by its coefficient, which is its own expectation value. The backward sweep undoes the
// gates on both, and each rotation on the way reads off the derivative by its angle.
#include <bit>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "loop/propagator.hpp"
#include "methods/calls.hpp"
#include "methods/gradient/pull_back.hpp"
#include "methods/gradient/recorded_gradient.hpp"
#include "methods/job.hpp"
#include "methods/propagation/compiled_circuit.hpp"
#include "passes/budget.hpp"
#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "schedule/lindblad.hpp"
#include "sums/expectation.hpp"
#include "sums/hermitian.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Undoing a gate leaves rounding where terms should cancel. Under this share of the largest
/// coefficient it is dropped, or it would breed.
constexpr double kRounding = 0x1p-47;
/// Derivatives are summed in fixed point, and lose a bit for each doubling that noise could cause.
constexpr double kMostDoublings = 20;

/// The bound circuit, and its programs forward and back.
constexpr std::size_t kCopiesOfProgram = 3;
/// Rows grow by up to a third for the way back.
constexpr double kShareOfBudget = 0.85;
constexpr std::string_view kGrowingWork =
    "the gradient, which keeps a copy of the operator at each layer of noise that it cannot undo,";

class GradientJob final : public Job {
 public:
  GradientJob(const PauliSum& op, const Circuit& circuit, const State& state,
              const Options& options, const Comm& comm)
      : op_(op),
        circuit_(circuit),
        state_(state),
        run_(options, comm),
        truncation_(options),
        propagator_(run_, truncation_, traits_of(circuit)) {}

  Gradient complete() {
    const Word digest = Agreement(run_, "gradient")
                            .add("operators", op_)
                            .add("circuits", circuit_)
                            .add("states", state_)
                            .add_options()
                            .check();
    CompileSettings settings = compile_settings(run_.options());
    settings.for_gradient = true;
    if (settings.most_bytes) *settings.most_bytes /= kCopiesOfProgram;
    Operations program = compile(circuit_, settings);
    if (auto recorded = recorded_gradient(op_, circuit_, program, state_, run_.options()))
      return std::move(*recorded);
    std::size_t matrices = 0;
    // The way back transposes each, or tabulates all those of a segment's head.
    for (const Operation& operation : program) {
      if (operation.local)
        matrices += (operation.local->unitary ? 1 : 2) * operation.local->bytes();
    }
    run_.memory.require_room("the circuit, forward and back,",
                             kCopiesOfProgram * bytes_of(program) + matrices / 3 * 4);
    run_.memory.set_aside(kCopiesOfProgram * bytes_of(program) + matrices);
    run_.memory.give_terms(kShareOfBudget);
    plan(std::move(program));
    run_job(*this, run_, truncation_, digest);
    const std::vector<Word> sums = derivatives_on_all_ranks();
    const int last_place = std::ilogb(grid_) - 52;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const auto units = static_cast<double>(std::bit_cast<std::int64_t>(sums[k]));
      result_.gradient.push_back(signs_[k] * std::ldexp(units, last_place) + 0.0);
    }
    run_.stats.suggested_threshold = SmallAngles(circuit_).suggest_threshold(
        sizes_.largest, run_.options(), result_.error_bound);
    check_budget(run_, result_.error_bound);
    result_.stats = run_.final_stats();
    return std::move(result_);
  }

 private:
  int doublings_by_noise(const Operations& operations) {
    const double doublings =
        std::ceil(log_gain(Program(operations), qubits_in_use(run_, op_)) / std::numbers::ln2);
    if (doublings <= kMostDoublings) return static_cast<int>(doublings);
    throw std::invalid_argument(
        "gradient: the negative rates could enlarge a term over a million times, which would leave "
        "too few digits in the derivatives: use surrogate");
  }

  void plan(Operations program) {
    sizes_ = sizes_of(run_, op_);
    truncation_.expect_sizes_up_to(sizes_.largest);
    drop_idle_end(program, state_);
    set_directions(program, run_.options(), sizes_.typical);
    signs_.resize(std::count_if(circuit_.gates().begin(), circuit_.gates().end(),
                                [](const Gate& gate) { return gate.kind == GateKind::rotation; }));
    for (const Operation& operation : program) {
      if (operation.derivative.sign != 0)
        signs_[operation.derivative.angle] = operation.derivative.sign;
    }
    const int headroom = magnifies(circuit_) ? doublings_by_noise(program) : 0;
    segments_ = split_into_segments(std::move(program));
    // No coefficient exceeds the input's 1-norm, and no derivative by one exceeds 1 by much, unless
    // inverse noise enlarges them.
    grid_ = std::ldexp(1.5, sizes_.sum > 0 ? std::ilogb(sizes_.sum) + 4 + headroom : 0);
    derivatives_.resize(signs_.size());
  }

  bool is_backward() const { return segments_done_ >= segments_.size(); }
  bool finished() const override {
    return segments_done_ == 2 * segments_.size() - 1 && propagator_.finished();
  }

  void expect_later_segments() {
    propagator_.forget_later_programs();
    for (std::size_t k = segments_done_ + 1; k < segments_.size() && run_.options().max_error; ++k)
      propagator_.expect_later(*segments_[k].forward);
  }

  void start() override {
    propagator_.start(op_, Numbers::forward);
    expect_later_segments();
    propagator_.enter(segments_[0].forward);
  }

  bool prepare_step() override {
    while (propagator_.finished() && !finished()) next_segment();
    return !finished();
  }

  void step() override {
    run_.report(propagator_.gates_done(), 2 * circuit_.size(), propagator_.terms().size());
    propagator_.run_stage();
  }

  void next_segment() {
    ++segments_done_;
    RawSum now = propagator_.terms().take();
    run_.memory.refuse_growth(kGrowingWork);
    if (!is_backward()) {
      run_.memory.require_room(kGrowingWork, now.terms.blocks.size() * kBlockBytes);
      kept_.push_back({now.layout, copy_rows(run_, now.terms)});
    } else if (segments_done_ == segments_.size()) {
      turn_round(now);
    } else {
      now = pull_back(propagator_.terms().router(), truncation_, segments_[kept_.size()],
                      std::move(kept_.back()), std::move(now));
      kept_.pop_back();
    }
    run_.memory.refuse_growth({});
    propagator_.terms().adopt(std::move(now));
    expect_later_segments();
    propagator_.enter(is_backward() ? segments_[kept_.size()].backward()
                                    : segments_[segments_done_].forward);
  }

  void turn_round(RawSum& now) {
    const RowShape from = now.terms.shape;
    const RowShape to{from.words, Numbers::backward};
    const auto value_of = string_values(run_, now.layout, now.terms, state_);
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
    result_ = {outcome_of(run_, truncation_), value};
    truncation_.raise_threshold(kRounding * sizes_.largest);
    if (method_switches.residue_terms.reached_by(run_.stats.peak_terms))
      truncation_.raise_threshold(2 * run_.options().threshold);
    if (const auto budget = run_.options().max_error) {
      // About the size of the terms that it was spent on.
      const std::size_t terms = std::max<std::size_t>(run_.stats.peak_terms * run_.stats.stages, 1);
      truncation_.raise_threshold(*budget / static_cast<double>(terms));
    }
    propagator_.sum_derivatives(grid_, derivatives_);
  }

  std::vector<Word> derivatives_on_all_ranks() const {
    std::vector<Word> sums = derivatives_;
    transport::all_reduce(run_.comm(), sums, transport::Reduction::sum);
    return sums;
  }

  void report_end() override {
    run_.report(2 * circuit_.size(), 2 * circuit_.size(), propagator_.terms().size());
  }

  Snapshot snapshot() const override {
    Snapshot snapshot;
    snapshot.stream.put(segments_done_, result_.value, result_.error_bound, result_.discarded_norm,
                        derivatives_on_all_ranks());
    propagator_.describe(snapshot);
    for (const RawSum& sum : kept_) snapshot.sums.push_back(view_of(sum));
    return snapshot;
  }

  void restore(Archive& saved) override {
    std::vector<Word> sums;
    saved.stream.get(segments_done_, result_.value, result_.error_bound, result_.discarded_norm,
                     sums);
    const std::size_t kept =
        is_backward() ? 2 * segments_.size() - 1 - segments_done_ : segments_done_;
    if (sums.size() != derivatives_.size() || saved.sums.size() - 1 != kept) WordStream::refuse();
    if (run_.comm().rank() == 0) derivatives_ = std::move(sums);
    for (LoadedSum& sum : saved.sums) {
      Numbers& numbers = sum.terms.shape.numbers;
      if (numbers == Numbers::complex) numbers = Numbers::forward;
    }
    std::move(saved.sums.begin() + 1, saved.sums.end(), std::back_inserter(kept_));
    if (is_backward()) propagator_.sum_derivatives(grid_, derivatives_);
    expect_later_segments();
    propagator_.restore(std::move(saved.sums[0]), saved.stream);
    run_.stats.resumed_from_gate = propagator_.gates_done();
  }

  const PauliSum& op_;
  const Circuit& circuit_;
  const State& state_;
  Run run_;
  Truncation truncation_;
  Propagator propagator_;
  Sizes sizes_;
  std::vector<Segment> segments_;
  /// For each rotation: 1 or -1, or 0 if it acts on nothing.
  std::vector<double> signs_;

  /// Counts the segments forward, and goes on counting on the way back.
  std::size_t segments_done_ = 0;
  /// The operator at the start of each segment after the first, up to the current one.
  std::vector<RawSum> kept_;
  double grid_ = 0;
  std::vector<Word> derivatives_;
  Gradient result_;
};

}  // namespace

Gradient gradient(const PauliSum& op, const Circuit& circuit, const State& state,
                  const Values& parameters, const Options& options) {
  const Comm comm = common_comm(op.comm(), options.comm);
  return comm.together([&] {
    check_options("gradient", options);
    check_state_fits(state, {fitted_width(op, circuit).qubits, true});
    require_room_for_copy(circuit, options);
    const Circuit bound = circuit.bind(parameters);
    const PauliSum real = as_hermitian(op, "op");
    {
      Run run(comm);
      Agreement(run, "gradient").add("circuits", circuit).check();
    }
    Gradient result = GradientJob(real, bound, state, options, comm).complete();
    auto derivative = result.gradient.begin();
    for (const Gate& gate : circuit.gates()) {
      if (gate.kind != GateKind::rotation) continue;
      for (const auto& [name, factor] : gate.angle.multiples)
        result.by_parameter[name] += factor * *derivative;
      ++derivative;
    }
    return result;
  });
}

}  // namespace paulium

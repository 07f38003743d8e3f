#include "methods/live/live_operator.hpp"

#include "methods/calls.hpp"
#include "methods/propagation/compiled_circuit.hpp"
#include "passes/filter.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/expectation.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"
#include "sums/term_view.hpp"

namespace paulium::engine {
namespace {

bool are_equal_products(const State& a, const State& b) {
  const auto* first = std::get_if<ProductState>(&a.kind());
  const auto* second = std::get_if<ProductState>(&b.kind());
  return first != nullptr && second != nullptr && *first == *second;
}

std::size_t bytes_in_memory(const Terms& terms) {
  std::size_t bytes = 0;
  for (const Block& block : terms.blocks)
    bytes += block.is_on_disk() ? 0 : block.capacity(terms.shape) * terms.shape.bytes();
  return bytes;
}

}  // namespace

template <class Body>
auto LiveOperator::call(Body body) {
  if (is_busy_.exchange(true))
    throw std::logic_error("the Propagator is in use by another call, which must end first");
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> busy(
      &is_busy_, [](std::atomic<bool>* flag) { *flag = false; });
  return options_.comm.together([&] {
    if (has_lost_terms_) {
      throw std::logic_error(
          "the Propagator has lost its terms, because a call failed or was interrupted while gates "
          "ran: make a new one");
    }
    return body();
  });
}

LiveOperator::LiveOperator(PauliSum op, const Options& options)
    : options_(options), width_(op.width()) {
  options_.comm = common_comm(op.comm(), options.comm);
  call([&] {
    check_options("Propagator", options);
    Run run(options_, options_.comm);
    Agreement(run, "Propagator").add("operators", op).add_options().check();
    Truncation truncation(options_);
    truncation.expect_sizes_up_to(largest_ = sizes_of(run, op).largest);
    StageLoop loop(run, truncation, {.qubits = width_.qubits});
    run.end_if_only_checking();
    loop.start(std::move(op));
    loop.enter(std::make_shared<Program>());
    resting_ = RestingTerms(loop.terms().take());
    account(run, truncation);
  });
}

void LiveOperator::apply(const Circuit& circuit) {
  call([&] {
    const Width width = fitted_width(width_, circuit);
    require_bound(circuit);
    circuit.check_hidden();
    check_hidden_qubits(circuit.hidden_qubits() > 0, options_);
    // No rank takes gates that another refuses.
    options_.comm.check_others();
    waiting_.push_back(circuit);
    width_ = width;
    if (method_switches.waiting_gates.reached_by(waiting_gates_ += circuit.size() + 1))
      run_waiting();
  });
}

Circuit LiveOperator::waiting_circuit() const {
  if (waiting_.size() == 1) return waiting_[0];
  Circuit whole(width_.qubits);
  for (std::size_t k = 0; k < waiting_.size(); ++k) {
    const bool is_reversed = options_.picture == Picture::heisenberg;
    const Circuit& part = waiting_[is_reversed ? waiting_.size() - 1 - k : k];
    whole += part.num_qubits() == width_.qubits ? part : part.with_width(width_.qubits);
  }
  return whole;
}

/// Nothing where all terms must go.
std::optional<Support> LiveOperator::bits_to_take(const Program& program,
                                                  const Truncation& truncation) const {
  // These cuts weigh each term against all the others.
  if (truncation.shortcuts().cuts_between_stages || options_.max_memory) return std::nullopt;
  std::optional<Support> bits = bits_touched_by(program);
  std::size_t qubits = 0;
  if (bits) bits->for_each_qubit([&](Qubit /*qubit*/) { ++qubits; });
  return speed_switches.touched_qubits.reached_by(qubits) ? std::nullopt : bits;
}

void LiveOperator::run_waiting() {
  if (waiting_.empty()) return;
  // A failure on another rank may show only later.
  has_lost_terms_ = options_.comm.size() > 1;
  const Circuit circuit = waiting_circuit();
  Run run(options_, options_.comm);
  Agreement(run, "Propagator").add("gates", circuit).check();
  CompiledCircuit compiled(circuit, options_);
  const std::shared_ptr<const Program> program = compiled.program();
  Truncation truncation(options_);
  truncation.expect_sizes_up_to(largest_);
  truncation.raise_threshold(threshold_);
  truncation.dropped = dropped_;
  if (options_.max_memory) {
    const std::size_t held = bytes_in_memory(terms());
    run.memory.take_over(held);
    if (run.spill() != nullptr) run.spill()->take_over(held);
    run.memory.set_aside(program->bytes());
  }
  StageLoop loop(run, truncation, compiled.traits);
  const std::optional<Support> bits = bits_to_take(*program, truncation);

  has_lost_terms_ = true;
  if (lent_) {
    Layout slots = layout();
    resting_ = RestingTerms({std::move(slots), reclaim(run, *std::exchange(lent_, {}))});
  }
  if (!bits || (reading_ && !std::exchange(reading_->is_wanted, false))) reading_.reset();
  RawSum moving = bits ? resting_.take(run, *bits) : resting_.take_all();
  note(run, moving, -1);
  loop.go_on(std::move(moving), gates_done_);
  const std::size_t left_alone = size_ - loop.terms().size();
  for (loop.enter(program); !loop.finished();) loop.run_stage();
  moving = loop.terms().take();
  note(run, moving, 1);
  bits ? resting_.add(run, std::move(moving)) : void(resting_ = RestingTerms(std::move(moving)));

  gates_done_ += circuit.size();
  run.stats.peak_terms += left_alone;
  run.stats.suggested_threshold = compiled.small_angles().suggest_threshold(
      largest_, options_, dropped_on_all_ranks(run, truncation).sum());
  account(run, truncation);
  waiting_.clear();
  waiting_gates_ = 0;
  has_lost_terms_ = false;
}

/// Keeps the reading up with terms that come or go.
void LiveOperator::note(Run& run, const RawSum& terms, double sign) {
  if (reading_) add_values(run, terms.layout, terms.terms, reading_->state, sign, reading_->value);
}

void LiveOperator::account(Run& run, const Truncation& truncation) {
  size_ = transport::reduced(run.comm(), terms().size(), transport::Reduction::sum);
  threshold_ = truncation.threshold();
  dropped_ = truncation.dropped;
  stats_ = joined(stats_, run.final_stats());
}

std::size_t LiveOperator::size() {
  return call([&] { return run_waiting(), size_; });
}

Complex LiveOperator::expectation(const State& state) {
  return call([&] {
    check_state_fits(state, width_);
    run_waiting();
    Run run({.threads = options_.threads, .stop_token = options_.stop_token}, options_.comm);
    Agreement(run, "Propagator.expectation").add("states", state).check();
    if (!reading_ || !are_equal_products(reading_->state, state)) {
      Reading fresh{state};
      add_values(run, layout(), terms(), state, 1, fresh.value);
      if (!are_equal_products(state, state)) return fresh.value.on_all_ranks(run.comm());
      reading_ = std::move(fresh);
    }
    reading_->is_wanted = true;
    return reading_->value.on_all_ranks(run.comm());
  });
}

void LiveOperator::for_each_block(const BlockVisitor& visit, int threads) {
  call([&] {
    run_waiting();
    show_blocks(layout(), terms(), visit, threads);
  });
}

PauliSum LiveOperator::op() {
  return call([&] {
    run_waiting();
    if (lent_) return *lent_;
    Run run(options_, options_.comm);
    Router router(run);
    has_lost_terms_ = true;
    auto [slots, rows] = resting_.take_all();
    lent_ = make_sum(run, width_, std::move(slots), balance(router, std::move(rows)));
    // Terms may have changed rank.
    if (run.comm().size() > 1) reading_.reset();
    has_lost_terms_ = false;
    return *lent_;
  });
}

Outcome LiveOperator::outcome() {
  return call([&] {
    run_waiting();
    Dropped all = dropped_;
    transport::all_reduce(options_.comm, all.parts(), transport::Reduction::sum);
    return Outcome{all.sum(), all.norm(), stats_};
  });
}

}  // namespace paulium::engine

#include "methods/solvers/solver.hpp"

#include <stdexcept>

#include "passes/budget.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/by_orbit.hpp"

namespace paulium::engine {

namespace {

class Iteration final : public Job {
 public:
  Iteration(Solver& solver, const Solver::Loop& loop) : solver_(solver), loop_(loop) {}

  unsigned revision() const override { return loop_.revision; }
  void start() override { loop_.start(); }
  void step() override {
    loop_.step();
    ++steps_;
  }
  bool finished() const override { return loop_.finished(); }

  void restore(Archive& saved) override {
    if (saved.sums.size() != loop_.sums.size()) WordStream::refuse();
    for (std::size_t k = 0; k < loop_.sums.size(); ++k)
      *loop_.sums[k] = solver_.take_saved(std::move(saved.sums[k]));
    saved.stream.get(steps_);
    loop_.numbers.get(saved.stream);
    solver_.run().stats.resumed_from_gate = steps_;
  }

  Snapshot snapshot() const override {
    Snapshot snapshot;
    for (const PauliSum* sum : loop_.sums) snapshot.sums.push_back(view_of(*sum));
    snapshot.stream.put(steps_);
    loop_.numbers.put(snapshot.stream);
    return snapshot;
  }

 private:
  Solver& solver_;
  const Solver::Loop& loop_;
  std::size_t steps_ = 0;
};

std::unique_ptr<Orbits> orbits_for(Run& run, const SolverInputs& inputs) {
  const auto symmetry = solver_symmetry(run.options(), inputs);
  if (!symmetry) return nullptr;
  const std::vector<Qubit> qubits =
      qubits_in_use(run, inputs.op != nullptr ? *inputs.op : *inputs.h);
  return std::make_unique<Orbits>(run, symmetry, qubits.empty() ? 0 : qubits[0]);
}

}  // namespace

Solver::Solver(const Options& options, const Comm& comm, const SolverInputs& inputs)
    : run_(options, comm),
      truncation_(options),
      router_(run_),
      orbits_(orbits_for(run_, inputs)),
      cut_(run_, truncation_, orbits()) {
  allow_error_share(0);
}

PauliSum Solver::take(const PauliSum& op) {
  return orbits_ ? by_orbit(run_, *orbits_, op) : op.distribute(run_.comm());
}

PauliSum Solver::take_saved(LoadedSum saved) {
  const Width width = saved.width;
  if (!orbits_) return make_sum(run_, width, std::move(saved));
  saved.layout.keep_only([&](Qubit qubit) { return qubit < orbits_->symmetry().qubits(); });
  return make_sum(run_, width, chosen_again(router_, *orbits_, std::move(saved)));
}

Width Solver::width_of(Width a, Width b) const {
  const Width both = common_width(a, b);
  if (!orbits_ || run_.options().symmetry->is_automatic()) return both;
  return common_width(both, {orbits_->symmetry().qubits(), true});
}

PauliSum Solver::cut_rows(RawSum rows, Width width, double unit) {
  PauliSum sum = cut_.finish(std::move(rows), width, unit);
  if (orbits_) note_reach(run_, *orbits_, *sum.data().terms);
  return sum;
}

PauliSum Solver::combine(const std::vector<Image>& images, Width width) {
  ++run_.stats.stages;
  return cut_rows(add_images(router_, images, orbits(), cut_.while_merging(true)), width);
}

PauliSum Solver::combine_normalised(const std::vector<Image>& images, Width width, Norm& norm) {
  ++run_.stats.stages;
  RawSum raw = add_images(router_, images, orbits(), cut_.while_merging(false));
  norm = norm_of(run_, raw.terms, orbits());
  return cut_rows(std::move(raw), width, norm.squares > 0 ? norm.value() : 1);
}

Norm Solver::norm_of_images(const std::vector<Image>& images, double unit, std::size_t& count) {
  ++run_.stats.stages;
  PerWorker<ExactComplexSum> squares(run_);
  count = 0;
  add_images(router_, images, orbits(), [&](Terms& terms) {
    const RowShape shape = terms.shape;
    run_.for_each_block(terms.blocks, [&](std::size_t worker, const Block& block) {
      for_each_row(block.span(), shape, [&](const Word* row) {
        const Complex value = coefficient(row, shape) / unit;
        squares[worker].re.add((orbits_ ? orbits_->orbit_size(row, shape.words) : 1) *
                               (value.real() * value.real() + value.imag() * value.imag()));
      });
    });
    if (orbits_) note_reach(run_, *orbits_, terms);
    count += terms.size();
    terms.blocks.clear();
  });
  count = transport::reduced(run_.comm(), count, transport::Reduction::sum);
  return {total(run_, squares).real(), unit};
}

void Solver::run_to_end(Job& job, Agreement& agreement) {
  const auto group = orbits_ ? std::optional(orbits_->symmetry().group) : std::nullopt;
  run_job(job, run_, truncation_, agreement.add("symmetries", group).add_options().check());
}

void Solver::iterate(Agreement& agreement, const Loop& loop) {
  Iteration iteration(*this, loop);
  run_to_end(iteration, agreement);
  if (run_.options().max_error) check_budget(run_, dropped().sum());
}

}  // namespace paulium::engine

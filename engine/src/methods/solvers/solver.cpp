#include "methods/solvers/solver.hpp"

#include <stdexcept>

#include "passes/budget.hpp"
#include "sums/by_orbit.hpp"

namespace paulium::engine {

namespace {

class Iteration final : public Job {
 public:
  Iteration(Run& run, const Solver::Loop& loop) : run_(run), loop_(loop) {}

  unsigned revision() const override { return loop_.revision; }
  void start() override { loop_.start(); }
  void step() override {
    loop_.step();
    ++steps_;
  }
  bool finished() const override { return loop_.finished(); }

  void restore(Archive& saved) override {
    if (saved.sums.size() != loop_.sums.size()) WordStream::refuse();
    for (std::size_t k = 0; k < loop_.sums.size(); ++k) {
      const Width width = saved.sums[k].width;
      *loop_.sums[k] = make_sum(run_, width, std::move(saved.sums[k]));
    }
    saved.stream.get(steps_);
    loop_.numbers.get(saved.stream);
    run_.stats.resumed_from_gate = steps_;
  }

  Snapshot snapshot() const override {
    Snapshot snapshot;
    for (const PauliSum* sum : loop_.sums) snapshot.sums.push_back(view_of(*sum));
    snapshot.stream.put(steps_);
    loop_.numbers.put(snapshot.stream);
    return snapshot;
  }

 private:
  Run& run_;
  const Solver::Loop& loop_;
  std::size_t steps_ = 0;
};

}  // namespace

Solver::Solver(const Options& options, const Comm& comm, const Symmetry& symmetry)
    : run_(options, comm),
      truncation_(options),
      router_(run_),
      symmetry_(symmetry),
      orbits_(symmetry),
      cut_(run_, truncation_, orbits()) {
  if (symmetry && options.weight == Weight::majorana) {
    throw BadArgument(
        "weight",
        ": the Majorana weight of a string changes when it is translated, so it cannot go "
        "with symmetry");
  }
  if (symmetry && options.rule) {
    throw BadArgument(
        "rule", ": it would see only one string of each orbit, so it cannot go with symmetry");
  }
  allow_error_share(0);
}

PauliSum Solver::take(const PauliSum& op, const char* name) {
  return orbits_ ? by_orbit(run_, *orbits_, op, name) : op.distribute(run_.comm());
}

PauliSum Solver::combine(const std::vector<Image>& images, Width width) {
  ++run_.stats.stages;
  return cut_.finish(add_images(router_, images, orbits(), cut_.while_merging(true)), width);
}

PauliSum Solver::combine_normalised(const std::vector<Image>& images, Width width, Norm& norm) {
  ++run_.stats.stages;
  RawSum raw = add_images(router_, images, orbits(), cut_.while_merging(false));
  norm = norm_of(run_, raw.terms, orbits());
  return cut_.finish(std::move(raw), width, norm.squares > 0 ? norm.value() : 1);
}

void Solver::run_to_end(Job& job, Agreement& agreement) {
  run_job(job, run_, truncation_, agreement.add("symmetries", symmetry_).add_options().check());
}

void Solver::iterate(Agreement& agreement, const Loop& loop) {
  Iteration iteration(run_, loop);
  run_to_end(iteration, agreement);
  if (run_.options().max_error) check_budget(run_, dropped().sum());
}

}  // namespace paulium::engine

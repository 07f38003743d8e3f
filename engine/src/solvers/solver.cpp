#include "solvers/solver.hpp"

namespace paulium::engine {

Comm common_comm(const Options& options,
                 std::initializer_list<std::span<const PauliSum>> operands) {
  Comm comm = options.comm;
  for (const auto& list : operands) {
    for (const PauliSum& op : list) comm = common_comm(op.comm(), comm);
  }
  return comm;
}

void record_errors(const Dropped& so_far, Outcomes& outcomes) {
  outcomes.error_bound.push_back(so_far.sum());
  outcomes.discarded_norm.push_back(so_far.norm());
}

Solver::Solver(const Options& options, const Comm& comm, const Symmetry& symmetry)
    : run_(options, comm),
      crew_(run_),
      symmetry_(symmetry),
      orbits_(symmetry),
      truncation_(crew_, orbits()) {}

PauliSum Solver::take(const PauliSum& op, const char* name) {
  return orbits_ ? orbits_->reduce(run_, op, name) : op.distribute(run_.comm());
}

PauliSum Solver::combine(const std::vector<Image>& images, Width width) {
  ++run_.stats.stages;
  return truncation_.finish(
      add_images(crew_, images, orbits(), truncation_.early_cut(run_.options().threshold)), width);
}

PauliSum Solver::combine_normalised(const std::vector<Image>& images, Width width, Norm& norm) {
  ++run_.stats.stages;
  Draft draft = add_images(crew_, images, orbits(), truncation_.early_cut(0));
  norm = norm_of(run_, draft.terms, orbits());
  return truncation_.finish(std::move(draft), width, norm.squares > 0 ? norm.value() : 1);
}

}  // namespace paulium::engine

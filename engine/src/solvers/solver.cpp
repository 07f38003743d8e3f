#include "solvers/solver.hpp"

#include <cmath>
#include <stdexcept>

namespace paulium::engine {

Comm common_comm(const Options& options,
                 std::initializer_list<std::span<const PauliSum>> operands) {
  Comm comm = options.comm;
  for (const auto& list : operands) {
    for (const PauliSum& op : list) comm = common_comm(op.comm(), comm);
  }
  return comm;
}

void require_hermitian(const PauliSum& op, const char* name) {
  if (op.is_real()) return;
  throw std::invalid_argument(std::string(name) +
                              " must be Hermitian, but has a coefficient that is not real");
}

void record_errors(const Crew& crew, Outcomes& outcomes) {
  const Dropped dropped = crew.dropped();
  outcomes.error_bound.push_back(dropped.sum);
  outcomes.discarded_norm.push_back(std::sqrt(dropped.squares));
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

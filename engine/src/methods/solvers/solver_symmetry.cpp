#include "methods/solvers/solver_symmetry.hpp"

#include "methods/symmetry/invariance.hpp"

namespace paulium::engine {

Options with_symmetry(Options options, const std::optional<Symmetry>& symmetry) {
  if (symmetry && options.symmetry)
    throw BadArgument("symmetry", " is given twice: as an argument, and among the options");
  if (symmetry) options.symmetry = symmetry;
  return options;
}

std::shared_ptr<const SymmetryInUse> solver_symmetry(const Options& options,
                                                     const SolverInputs& inputs) {
  if (!options.symmetry) return nullptr;
  Symmetry group = *options.symmetry;
  const PauliSum h = inputs.h->gather();
  const PauliSum op = inputs.op != nullptr ? inputs.op->gather() : PauliSum();
  Width width = common_width(h.width(), op.width());
  std::vector<PauliSum> jumps;
  for (const PauliSum& jump : inputs.jumps)
    width = common_width(width, jumps.emplace_back(jump.gather()).width());

  if (group.is_automatic()) {
    ColouredGraph graph(width.qubits);
    draw(h, graph);
    draw(op, graph);
    draw_set(jumps, graph);
    graph.pin_idle_qubits();
    group = graph.automorphisms();
  } else {
    if (inputs.op == nullptr && group.full_turn() > 1)
      throw BadArgument("symmetry", ": a momentum is for lanczos, moments and evolve");
    check_invariant(group, h, "h");
    check_invariant(group, op, "op");
    check_width(group, width, "a jump");
    check_invariant_set(group, jumps, "jumps");
  }
  group = usable_group(group);
  if (group.generators().empty()) return nullptr;
  Couplings couplings(group.num_qubits());
  jumps.push_back(h);
  for (const PauliSum& sum : jumps)
    sum.for_each_term([&](const Term& term) { couplings.add(term.string); });
  return std::make_shared<SymmetryInUse>(group, std::move(couplings));
}

}  // namespace paulium::engine

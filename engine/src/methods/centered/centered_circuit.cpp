#include "methods/centered/centered_circuit.hpp"

#include <algorithm>
#include <set>

#include "methods/centered/guide.hpp"
#include "methods/centered/symmetric_means.hpp"
#include "schedule/compile.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kBytesOfGate =
    sizeof(FusedGate) + sizeof(CenteredMap) + sizeof(Operation) + 2 * sizeof(SiteBasis) + 256;
constexpr SiteBasis kPauliBasis;

Operation as_operation(const CenteredMap& map, std::size_t gates) {
  return {.kind = Operation::Kind::centered, .centered = &map, .gates = gates};
}

/// Collective. The OR of all their strings.
PauliString joint_support(Run& run, std::span<const PauliSum> ops) {
  PauliString all;
  for (const PauliSum& op : ops) {
    support_of(run, op).for_each_letter([&](Qubit qubit, Letter letter) {
      all.set(qubit, static_cast<Letter>(static_cast<unsigned>(all[qubit]) |
                                         static_cast<unsigned>(letter)));
    });
  }
  return all;
}

/// The largest error factors of the letters of a set of bases.
class LargestNorms {
 public:
  void replace(const SiteBasis& old, const SiteBasis& basis) {
    // The state's own basis was never added, since no term has its letters.
    if (old.weight > 0) {
      z_.erase(z_.find(old.norm(1)));
      others_.erase(others_.find(of_others(old)));
      discounts_.erase(discounts_.find(old.discount));
    }
    z_.insert(basis.norm(1));
    others_.insert(of_others(basis));
    discounts_.insert(basis.discount);
  }
  StringNorm get() const { return {*z_.rbegin(), *others_.rbegin(), *discounts_.begin()}; }

 private:
  static double of_others(const SiteBasis& basis) { return std::max(basis.norm(0), basis.norm(2)); }

  std::multiset<double> z_{1};
  std::multiset<double> others_{1};
  std::multiset<double> discounts_{1};
};

}  // namespace

const ProductState& require_product(const State& state) {
  if (const auto* product = std::get_if<ProductState>(&state.kind())) return *product;
  constexpr std::array kNames{"", "StabilizerState", "StateVector", "MatrixProductState"};
  throw BadArgument("state", std::string(": the centered basis needs a product state, not a ") +
                                 kNames[state.kind().index()] +
                                 ". Prepare it by gates, or use the Pauli basis");
}

CenteredCircuit::CenteredCircuit(std::span<const PauliSum> ops, const Circuit& step,
                                 std::size_t steps, const State& state, const Options& options,
                                 const Comm& comm)
    : traits{step.num_qubits()}, step_(step) {
  const ProductState& product = require_product(state);
  require_bound(step);
  step.check_hidden();
  require_local_gates(step);
  if (steps > 1 && step.size() > Circuit::kMaxGates / steps)
    throw BadArgument("steps", ": the centered basis takes at most 100 million gates in all");
  Run run(options, comm);
  Agreement agreement(run, "centered");
  agreement.add("circuits", step, steps)
      .add("states", state)
      .add("options", options.seed, options.reorder);
  agreement.add("operators", ops.size()).check();
  PauliString observed = joint_support(run, ops);
  symmetric_ = SymmetricCircuit::of(step, {{&state, 1}, {}, steps > 1}, options);
  if (symmetric_) agreement.add("symmetries", symmetric_->symmetry->group);
  agreement.add("operators", observed).check();
  for (Qubit qubit = 0; symmetric_ && qubit < step.num_qubits(); ++qubit)
    observed.set(qubit, Letter::Y);
  run.end_if_only_checking();
  run.report(0, steps * step.size(), 0);
  observed_ = observed.support();
  fused_ = fuse(run, step, symmetric(), steps, observed, kBytesOfGate);
  find_bases(guide(run, fused_.gates, product), product);
  make_program();
  if (!agreement.is_needed()) return;
  // Terms mean nothing in other bases, such as those from a maths library that rounds differently.
  Digest bases(run);
  for (const SiteBasis& basis : bases_) {
    for (const Spin& spin : {basis.axes[0], basis.axes[1], basis.axes[2], basis.mean})
      bases.add(std::span<const double>(spin));
    bases.add(basis.weight);
  }
  digest_ = agreement.add_digest("maths libraries", bases.value()).check();
}

void CenteredCircuit::find_bases(std::vector<Spin> means, const ProductState& state) {
  const auto history_of = [&](Qubit qubit) -> History& {
    History& history = histories_[qubit];
    if (history.empty()) history.emplace_back(0, &bases_.emplace_back(state_basis(state[qubit])));
    return history;
  };
  for (const Qubit qubit : observed_) history_of(qubit);
  std::unordered_map<const Transfer*, double> strengths;
  LargestNorms largest;
  norms_.emplace_back();
  maps_.reserve(fused_.gates.size());
  const std::span orbit_of =
      symmetric_ ? std::span(symmetric_->symmetry->orbit_of) : std::span<const Qubit>();
  const std::vector<bool> ends_layer = average_over_orbits(fused_, orbit_of, means);
  // At a merge, all qubits of an orbit have one basis: that of the first to get there.
  std::unordered_map<Qubit, const SiteBasis*> common;
  std::size_t next = 0;
  for (const auto& [qubits, matrix, gates] : fused_.gates) {
    if (maps_.size() % 1024 == 0) InterruptHook::poll();
    if (std::ranges::binary_search(fused_.merges, maps_.size())) common.clear();
    const auto [strength, is_new] = strengths.try_emplace(matrix.get());
    if (is_new) strength->second = strength_of(*matrix);
    CenteredMap& map = maps_.emplace_back(CenteredMap{
        .qubits = qubits, .gate = matrix, .strength = strength->second, .norm = norms_.back()});
    for (unsigned q = 0; q < qubits.size(); ++q)
      map.before[q] = history_of(qubits[q]).back().second;
    for (unsigned q = 0; q < qubits.size(); ++q, ++next) {
      const SiteBasis*& basis = ends_layer[next] ? common[orbit_of[qubits[q]]] : map.after[q];
      if (basis == nullptr) basis = &bases_.emplace_back(basis_after(map, q, means[next]));
      map.after[q] = basis;
      history_of(qubits[q]).emplace_back(maps_.size(), map.after[q]);
      largest.replace(*map.before[q], *map.after[q]);
    }
    norms_.push_back(largest.get());
  }
}

void CenteredCircuit::make_program() {
  // A gate can turn any letter into any other, so the label is where a string has letters.
  if (symmetric_) layer_.sites.assign(symmetric_->symmetry->qubits(), {Layer::Role::block});
  Operations operations;
  operations.reserve(maps_.size() + fused_.merges.size());
  for (std::size_t k = maps_.size(); k-- > 0;) {
    if (std::ranges::binary_search(fused_.merges, k + 1))
      operations.push_back({.kind = Operation::Kind::merge, .layer = &layer_, .gates = 0});
    operations.push_back(as_operation(maps_[k], fused_.gates[k].gates));
  }
  program_ = std::make_shared<Program>(std::move(operations));
}

CenteredEntry CenteredCircuit::entry(std::span<const Qubit> qubits, std::size_t steps) const {
  const Reading& reading = fused_.readings[steps];
  const std::size_t later_merges =
      fused_.merges.end() - std::ranges::upper_bound(fused_.merges, reading.gates);
  CenteredEntry made{.position = maps_.size() - reading.gates + later_merges, .gain = reading.gain};
  for (const Qubit qubit : qubits) {
    const History& history = histories_.at(qubit);
    const auto later =
        std::ranges::upper_bound(history, reading.gates, {}, &History::value_type::first);
    made.maps.push_back(
        {.qubits = {qubit},
         .gate = reading.rests[std::ranges::lower_bound(observed_, qubit) - observed_.begin()],
         .before = {std::prev(later)->second},
         .after = {&kPauliBasis},
         .norm = norms_[reading.gates]});
  }
  Operations operations;
  operations.reserve(qubits.size());
  for (const CenteredMap& map : made.maps) operations.push_back(as_operation(map, 0));
  made.program = std::make_shared<Program>(std::move(operations));
  return made;
}

std::size_t CenteredCircuit::bytes() const { return fused_.bytes + maps_.size() * kBytesOfGate; }

}  // namespace paulium::engine

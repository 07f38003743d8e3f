#include "methods/estimate/method.hpp"

#include <algorithm>
#include <cmath>

#include "methods/centered/fusion.hpp"
#include "methods/estimate/time_grid.hpp"
#include "paulium/engine/models.hpp"

namespace paulium::engine {
namespace {

std::size_t qubits_of(const Question& question) {
  return question.circuit != nullptr ? question.circuit->num_qubits()
                                     : question.hamiltonian->num_qubits();
}

const ProductState* product_state(const Question& question) {
  const Recording& recording = question.recording;
  if (!recording.state || !recording.overlaps.empty()) return nullptr;
  return std::get_if<ProductState>(&recording.state->kind());
}

/// Then only strings of Z have a value.
bool lies_along_z(const ProductState& state, std::size_t qubits) {
  for (Qubit qubit = 0; qubit < qubits; ++qubit) {
    if (state.axis(qubit) != Letter::Z) return false;
  }
  return true;
}

/// A Clifford gate that can change the weight is no longer free, so a term costs tens of times
/// more.
bool has_many_cliffords_for(Weight weight, const Question& question) {
  if (question.circuit == nullptr) return false;
  const auto is_seen = [&](const Gate& gate) {
    const bool is_diagonal =
        gate.kind == GateKind::cz ||
        (gate.kind == GateKind::rotation && paulium::weight_of(gate.generator, Weight::xy) == 0);
    if (weight == Weight::xy && is_diagonal) return false;
    return std::max(gate.qubits.size(), gate.generator.weight()) > 1 && as_clifford(gate);
  };
  const auto seen = std::ranges::count_if(question.circuit->gates(), is_seen);
  return 10 * static_cast<std::size_t>(seen) > question.circuit->size();
}

}  // namespace

double gates_of(const Question& question, const std::optional<Integration>& integration) {
  if (!integration)
    return static_cast<double>(question.circuit->size()) *
           static_cast<double>(question.steps.value_or(1));
  const double passes = integration->order == 4 ? 15 : 3;
  return passes * static_cast<double>(question.hamiltonian->size() * integration->steps);
}

Options Method::options(const Question& question, double level, bool merges, Options base) const {
  base.basis = basis;
  base.weight = weight;
  base.weight_decay = weight_decay;
  if (merges) base.symmetry = Symmetry::automatic();
  base.threshold = level;
  if (is_continuous()) base.spill.clear();
  if (counts_terms && level > 0) {
    const double terms = std::pow(question.sizes.norm / level, 2);
    base.max_terms = static_cast<std::size_t>(std::clamp(terms, 1.0, 1e18));
    // A threshold far below the cut keeps the stages long.
    base.threshold = is_continuous() ? 0 : level / 100;
  }
  return base;
}

// The costs here and below are medians over the tuning families of bench/accuracy/questions.py.
double Method::fixed_work(const Question& question) const {
  constexpr double kOfRun = 1e5;
  constexpr double kOfGate = 300;
  const double gates = gates_of(question, integration);
  if (basis == Basis::pauli) return kOfRun + kOfGate * gates;
  // Each time takes a run of its own.
  const std::size_t times =
      integration ? std::min(integration->steps, 4 * question.times.size()) : question.num_times();
  return (kOfRun + kOfGate * gates) * static_cast<double>(times + 4) / 2;
}

double Method::work_of_terms(const Stats& stats) const {
  double of_term = basis == Basis::centered ? 30 : counts_terms ? 30 : weight_decay < 1 ? 8 : 6;
  if (stats.symmetry_order > 1) of_term += 20;
  if (is_continuous()) of_term = 1500;
  return of_term * static_cast<double>(stats.peak_terms) * static_cast<double>(stats.stages);
}

double Method::most_bytes_of_term(const Question& question) const {
  const std::size_t words = qubits_of(question) / kQubitsPerWord + 3;
  return static_cast<double>((is_continuous() ? 64 : 2) * sizeof(Word) * words);
}

std::vector<Method> methods_for(const Question& question) {
  using enum Method::Merging;
  std::optional<Integration> formula;
  if (question.hamiltonian != nullptr)
    formula = first_integration(*question.hamiltonian, question.times);
  std::vector<Method> methods{{}, {.merging = always}};
  const ProductState* const state = product_state(question);
  if (state != nullptr && gates_of(question, formula) <= Circuit::kMaxGates &&
      (formula ? has_local_gates(trotter(*question.hamiltonian, 1, 1))
               : has_local_gates(*question.circuit))) {
    // In this basis, merging pays only by shrinking the operator itself.
    methods.push_back(
        {.basis = Basis::centered, .merging = question.op.size() < 8 ? never : where_it_pays});
  }
  if (state != nullptr && lies_along_z(*state, qubits_of(question)) &&
      !has_many_cliffords_for(Weight::xy, question)) {
    methods.push_back(
        {.merging = where_it_pays, .weight = Weight::xy, .weight_decay = 0.5, .share = 0.25});
  }
  if (!has_many_cliffords_for(Weight::pauli, question))
    methods.push_back({.merging = where_it_pays, .weight_decay = 0.7, .share = 0.25});
  methods.push_back({.merging = where_it_pays, .counts_terms = true, .share = 0.1});
  for (Method& method : methods) method.integration = formula;
  if (!formula) return methods;
  methods.back().integration->order = 0;
  methods.back().share = 0.5;
  // All the strings of so few qubits take little time.
  constexpr std::size_t kFewQubits = 8;
  if (qubits_of(question) <= kFewQubits)
    methods.insert(methods.begin(),
                   {.drops_nothing = true, .integration = methods.back().integration});
  return methods;
}

}  // namespace paulium::engine

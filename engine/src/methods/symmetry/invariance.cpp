#include "methods/symmetry/invariance.hpp"

#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_map>

#include "symmetry/usable_group.hpp"

namespace paulium::engine {
namespace {

/// Coefficients that should be equal may differ by this share, from rounding.
constexpr double kInvarianceTolerance = 1e-12;

std::string not_invariant(const Symmetry& symmetry) {
  return symmetry.shape().empty() ? " is not invariant under the symmetry: "
                                  : " is not invariant under the translations: ";
}

std::string in_digits(Complex value) {
  std::ostringstream text;
  text.precision(15);
  value.imag() == 0 ? text << value.real() : text << value;
  return text.str();
}

/// The same for sums that have the same strings.
Word strings_digest(const PauliSum& sum) {
  Word digest = 0;
  sum.for_each_term([&](const Term& term) { digest += mix(1, term.string.hash()); });
  return digest;
}

PauliSum permuted_sum(const PauliSum& sum, const Permutation& element) {
  std::vector<Term> terms = sum.terms();
  for (Term& term : terms) term.string = permuted(term.string, element);
  return PauliSum(terms);
}

// Each of these says what the element changes in the state, if anything.

std::optional<std::string> change_of(const ProductState& state, const Permutation& element) {
  for (Qubit qubit = 0; qubit < element.size(); ++qubit) {
    if (state[qubit] != state[element[qubit]])
      return "qubits " + std::to_string(qubit) + " and " + std::to_string(element[qubit]) +
             " differ";
  }
  return std::nullopt;
}

std::optional<std::string> change_of(const StabilizerState& state, const Permutation& element) {
  for (const auto& [string, phase] : state.generators()) {
    const PauliString image = permuted(string, element);
    if (state.expectation(image) != (phase == 0 ? 1 : -1))
      return string.sparse_label() + " and " + image.sparse_label() + " have different values";
  }
  return std::nullopt;
}

std::optional<std::string> change_of(const StateVector& state, const Permutation& element) {
  const std::span amplitudes = state.amplitudes();
  const std::size_t qubits = state.width().qubits;
  const auto bit = [&](std::size_t qubit) {
    return state.bit_order() == BitOrder::big ? qubits - 1 - qubit : qubit;
  };
  const auto image_of = [&](std::size_t index) {
    std::size_t image = 0;
    for (std::size_t qubit = 0; qubit < qubits; ++qubit)
      image |= (index >> bit(qubit) & 1) << bit(qubit < element.size() ? element[qubit] : qubit);
    return image;
  };
  const std::size_t largest =
      std::ranges::max_element(amplitudes, {}, [](Complex value) { return std::norm(value); }) -
      amplitudes.begin();
  const Complex phase = amplitudes[image_of(largest)] / amplitudes[largest];
  double squares = 0;
  for (std::size_t index = 0; index < amplitudes.size(); ++index) {
    squares += std::norm(amplitudes[image_of(index)] - phase * amplitudes[index]);
    if (squares > kInvarianceTolerance * kInvarianceTolerance)
      return "amplitudes " + std::to_string(index) + " and " + std::to_string(image_of(index)) +
             " differ";
  }
  return std::nullopt;
}

std::optional<std::string> change_of(const MatrixProductState& /*state*/,
                                     const Permutation& /*element*/) {
  return "that cannot be checked for a MatrixProductState";
}

std::optional<std::string> change_of(const State& state, const Permutation& element) {
  return std::visit([&](const auto& kind) { return change_of(kind, element); }, state.kind());
}

/// Terms with equal coefficients have the same colour.
class TermColours {
 public:
  explicit TermColours(ColouredGraph& graph) : graph_(graph) {}

  ColouredGraph::Vertex add(const Term& term) {
    const auto [entry, is_new] =
        colours_.try_emplace({term.coefficient.real(), term.coefficient.imag()});
    if (is_new) entry->second = graph_.new_colour();
    return graph_.add_string(entry->second, term.string);
  }

 private:
  ColouredGraph& graph_;
  std::map<std::pair<double, double>, ColouredGraph::Colour> colours_;
};

}  // namespace

void check_width(const Symmetry& symmetry, Width width, std::string_view name) {
  const std::size_t qubits = symmetry.num_qubits();
  if (qubits == 0 || (width.fixed ? width.qubits == qubits : width.qubits <= qubits)) return;
  throw std::invalid_argument("widths do not match: " + std::string(name) + " has " +
                              std::to_string(width.qubits) + " qubits, and the symmetry " +
                              std::to_string(qubits));
}

void check_invariant(const Symmetry& symmetry, const PauliSum& sum, std::string_view name) {
  check_width(symmetry, sum.width(), name);
  // The rounding of a phase grows with its angle.
  const double tolerance =
      kInvarianceTolerance *
      (1 + static_cast<double>(symmetry.full_turn() > 1 ? symmetry.num_qubits() : 0) / 100);
  sum.for_each_term([&](const Term& term) {
    for (const Permutation& generator : symmetry.generators()) {
      const PauliString image = permuted(term.string, generator);
      const std::size_t turn = name == "op" ? symmetry.turn(generator[0]) : 0;
      const Complex wanted = symmetry.phase(turn) * term.coefficient;
      const Complex there = sum[image];
      if (std::abs(there - wanted) <= tolerance * std::abs(there)) continue;
      throw BadArgument(
          name, not_invariant(symmetry) + term.string.sparse_label() + " has coefficient " +
                    in_digits(term.coefficient) + ", but " + image.sparse_label() + " has " +
                    in_digits(there) +
                    (turn > 0 ? ", and at this momentum needs " + in_digits(wanted) : ""));
    }
  });
}

void check_invariant(const Symmetry& symmetry, const State& state) {
  for (const Permutation& generator : symmetry.generators()) {
    if (const auto change = change_of(state, generator))
      throw BadArgument("state", not_invariant(symmetry) + *change);
  }
}

void check_invariant_set(const Symmetry& symmetry, std::span<const PauliSum> sums,
                         std::string_view name) {
  std::unordered_multimap<Word, PauliSum> all;
  for (const PauliSum& sum : sums) all.emplace(strings_digest(sum), sum);
  for (const Permutation& generator : symmetry.generators()) {
    auto unmatched = all;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const PauliSum image = permuted_sum(sums[k], generator);
      const auto [first, last] = unmatched.equal_range(strings_digest(image));
      const auto match = std::find_if(first, last, [&](const auto& entry) {
        return (entry.second - image).norm() <= kInvarianceTolerance * image.norm();
      });
      if (match == last) {
        throw BadArgument(name, not_invariant(symmetry) + "an image of its entry " +
                                    std::to_string(k) + " is not in the list");
      }
      unmatched.erase(match);
    }
  }
}

void draw(const PauliSum& sum, ColouredGraph& graph) {
  TermColours colours(graph);
  sum.for_each_term([&](const Term& term) { colours.add(term); });
}

void draw_set(std::span<const PauliSum> sums, ColouredGraph& graph) {
  TermColours colours(graph);
  const ColouredGraph::Colour colour = graph.new_colour();
  for (const PauliSum& sum : sums) {
    const ColouredGraph::Vertex whole = graph.add_vertex(colour);
    sum.for_each_term([&](const Term& term) { graph.join(whole, colours.add(term)); });
  }
}

Symmetry automorphisms_keeping(ColouredGraph graph, std::span<const State> states) {
  std::vector<State> entangled;
  for (const State& state : states) {
    const auto* const product = std::get_if<ProductState>(&state.kind());
    if (product == nullptr) entangled.push_back(state);
    std::map<Bloch, ColouredGraph::Colour> colours;
    for (Qubit qubit = 0; product != nullptr && qubit < product->width().qubits; ++qubit) {
      const auto [entry, is_new] = colours.try_emplace((*product)[qubit]);
      if (is_new) entry->second = graph.new_colour();
      graph.add_string(entry->second, {Letter::Z, qubit});
    }
  }
  Symmetry found = graph.automorphisms();
  const auto keeps_states = [&](const Permutation& element) {
    return std::ranges::none_of(
        entangled, [&](const State& state) { return change_of(state, element).has_value(); });
  };
  if (std::ranges::all_of(found.generators(), keeps_states)) return found;

  // No graph describes such a state, so the elements are tried in turn.
  std::vector<Permutation> kept;
  std::ranges::copy_if(found.generators(), std::back_inserter(kept), keeps_states);
  PermutationGroup known(kept, graph.qubits());
  PermutationGroup(usable_group(found).generators(), graph.qubits())
      .for_each_element([&](const Permutation& element) {
        InterruptHook::poll();
        if (known.contains(element) || !keeps_states(element)) return;
        kept.push_back(element);
        known = PermutationGroup(kept, graph.qubits());
      });
  return Symmetry(std::move(kept));
}

}  // namespace paulium::engine

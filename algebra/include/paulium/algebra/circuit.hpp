#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paulium/algebra/channel.hpp"
#include "paulium/algebra/per_target.hpp"

namespace paulium {

using Edge = std::pair<Qubit, Qubit>;
using Angles = PerTarget<Angle>;
using Probabilities = PerTarget<double>;

/// The targets of a one-qubit gate method: a qubit, or any range of them.
struct Qubits {
  template <std::integral Index>
  Qubits(Index qubit) : indices{static_cast<std::int64_t>(qubit)} {}
  Qubits(std::initializer_list<std::int64_t> qubits) : indices(qubits) {}
  template <class Range>
  requires requires(Range range) { std::int64_t(*std::begin(range)); }
  Qubits(const Range& range) {
    for (const auto qubit : range) indices.push_back(static_cast<std::int64_t>(qubit));
  }
  std::vector<std::int64_t> indices;
};

/// The targets of a two-qubit gate method: a pair, or any range of pairs.
struct Pairs {
  Pairs(std::int64_t a, std::int64_t b) : indices{a, b} {}
  Pairs(const Edge& edge) : Pairs(edge.first, edge.second) {}
  Pairs(std::initializer_list<Edge> edges) : Pairs(std::vector<Edge>(edges)) {}
  template <class Range>
  requires requires(Range range) { std::get<1>(*std::begin(range)); }
  Pairs(const Range& range) {
    for (const auto& [a, b] : range) {
      indices.push_back(static_cast<std::int64_t>(a));
      indices.push_back(static_cast<std::int64_t>(b));
    }
  }
  std::vector<std::int64_t> indices;
};

/// A list of gates. Each gate method appends one gate for each target and returns the circuit.
/// Bad input throws std::invalid_argument and appends nothing.
class Circuit {
 public:
  /// Longer circuits are refused as mistakes.
  static constexpr std::size_t kMaxGates = 100'000'000;

  explicit Circuit(std::size_t num_qubits);

  std::size_t num_qubits() const { return num_qubits_; }
  std::size_t size() const { return gates().size(); }
  std::span<const Gate> gates() const { return gates_ ? *gates_ : std::span<const Gate>(); }

  Circuit& h(const Qubits& on) { return clifford(GateKind::h, on.indices); }
  Circuit& s(const Qubits& on) { return clifford(GateKind::s, on.indices); }
  Circuit& sdg(const Qubits& on) { return clifford(GateKind::sdg, on.indices); }
  Circuit& sx(const Qubits& on) { return clifford(GateKind::sx, on.indices); }
  Circuit& sxdg(const Qubits& on) { return clifford(GateKind::sxdg, on.indices); }
  Circuit& x(const Qubits& on) { return clifford(GateKind::x, on.indices); }
  Circuit& y(const Qubits& on) { return clifford(GateKind::y, on.indices); }
  Circuit& z(const Qubits& on) { return clifford(GateKind::z, on.indices); }
  Circuit& cx(const Pairs& on) { return clifford(GateKind::cx, on.indices); }
  Circuit& cy(const Pairs& on) { return clifford(GateKind::cy, on.indices); }
  Circuit& cz(const Pairs& on) { return clifford(GateKind::cz, on.indices); }
  Circuit& swap(const Pairs& on) { return clifford(GateKind::swap, on.indices); }
  Circuit& iswap(const Pairs& on) { return clifford(GateKind::iswap, on.indices); }
  Circuit& iswapdg(const Pairs& on) { return clifford(GateKind::iswapdg, on.indices); }

  Circuit& t(const Qubits& on);
  Circuit& tdg(const Qubits& on);
  Circuit& rx(const Angles& angle, const Qubits& on) { return rotations(angle, "X", on.indices); }
  Circuit& ry(const Angles& angle, const Qubits& on) { return rotations(angle, "Y", on.indices); }
  Circuit& rz(const Angles& angle, const Qubits& on) { return rotations(angle, "Z", on.indices); }
  Circuit& rxx(const Angles& angle, const Pairs& on) { return rotations(angle, "XX", on.indices); }
  Circuit& ryy(const Angles& angle, const Pairs& on) { return rotations(angle, "YY", on.indices); }
  Circuit& rzz(const Angles& angle, const Pairs& on) { return rotations(angle, "ZZ", on.indices); }
  Circuit& pauli_rotation(const Angle& angle, const PauliString& generator);
  Circuit& pauli_rotation(const Angle& angle, std::string_view label);
  /// exp(-i angle G / 2), as one rotation for each string of G but the identity. The strings must
  /// commute, and their coefficients be real.
  Circuit& evolution(const Angle& angle, std::span<const Term> generator);
  /// The same for a PauliSum.
  template <class Sum>
  requires requires(const Sum& sum) { sum.terms(); }
  Circuit& evolution(const Angle& angle, const Sum& generator) {
    return evolution(angle, std::span<const Term>(generator.terms()));
  }
  /// exp(angle (T - T†)), where T = a†_a a†_b a_j a_i takes the modes (i, j) to (a, b).
  Circuit& excitation(const Angle& angle, const Qubits& occupied, const Qubits& empty);

  /// On one, two or three qubits, of which the first is the most significant. With more qubits
  /// than that, each run of them is a gate.
  Circuit& unitary(GateMatrix matrix, const Qubits& on);
  Circuit& kraus(std::vector<GateMatrix> matrices, const Qubits& on);

  /// X, Y and Z, each with probability p / 3.
  Circuit& depolarize(const Probabilities& p, const Qubits& on) {
    return noise_each(GateKind::depolarize, p, on.indices);
  }
  /// Each of the 15 errors with probability p / 15.
  Circuit& depolarize2(const Probabilities& p, const Pairs& on) {
    return noise_each(GateKind::depolarize2, p, on.indices);
  }
  /// Z with probability p.
  Circuit& dephase(const Probabilities& p, const Qubits& on) {
    return noise_each(GateKind::dephase, p, on.indices);
  }
  /// X, Y and Z with these probabilities.
  Circuit& pauli_channel(std::array<double, 3> p, const Qubits& on) {
    return noise(GateKind::pauli_channel, {p.begin(), p.end()}, on.indices);
  }
  /// A string of any weight, with probability p.
  Circuit& pauli_error(double p, const PauliString& error);
  Circuit& pauli_error(double p, std::string_view label) {
    return pauli_error(p, PauliString(label));
  }
  /// One gate for each generator, which multiplies the strings that anticommute with it by
  /// exp(-2 rate). A negative rate gives the inverse channel.
  Circuit& pauli_lindblad(std::span<const PauliString> generators, const PerTarget<double>& rates);
  Circuit& pauli_lindblad(std::initializer_list<std::string_view> labels,
                          const PerTarget<double>& rates) {
    return pauli_lindblad(std::vector<PauliString>(labels.begin(), labels.end()), rates);
  }
  Circuit& amplitude_damping(const Probabilities& gamma, const Qubits& on) {
    return noise_each(GateKind::amplitude_damping, gamma, on.indices);
  }
  Circuit& reset(const Qubits& on) { return noise(GateKind::reset, {}, on.indices); }
  /// Multiplies each string by exp(-gamma · max(0, its letters other than I - above)).
  Circuit& damp_weight(double gamma, std::size_t above = 0) {
    return noise(GateKind::damp_weight, {gamma, static_cast<double>(above)}, {});
  }

  /// Any gate, such as one of another circuit.
  Circuit& append(const Gate& gate);
  /// One channel for each run of one or two indices, as the kind requires.
  Circuit& noise(GateKind kind, std::vector<double> probabilities,
                 std::span<const std::int64_t> indices);
  /// One gate for each run of one or two indices, as the kind requires.
  Circuit& clifford(GateKind kind, std::span<const std::int64_t> indices);
  /// One rotation about `letters` for each run of that many indices.
  Circuit& rotations(const Angles& angle, std::string_view letters,
                     std::span<const std::int64_t> indices);

  /// The names that angles depend on.
  std::set<std::string> parameters() const;
  /// The same in the order of arrays of their values: by name, and `name[k]` by k.
  std::vector<std::string> ordered_parameters() const;
  /// Fixes some or all parameters. Throws std::invalid_argument for a name that no angle has.
  Circuit bind(const Values& values) const;

  /// The same gates on another number of qubits. Throws std::invalid_argument if they do not fit.
  Circuit with_width(std::size_t num_qubits) const;
  /// Takes the last `count` qubits out of `num_qubits()`, so that operators and states do not have
  /// them. They can hold the results of measurements. Each use of one must start with `reset` and
  /// end with `depolarize(0.75)`, which forgets it.
  Circuit& hide(std::size_t count);
  /// They are numbered from `num_qubits()` on.
  std::size_t hidden_qubits() const { return hidden_; }
  /// Throws std::invalid_argument if a hidden qubit is used in another way, as in a slice.
  void check_hidden() const;

  Circuit& operator+=(const Circuit& other);
  friend Circuit operator+(Circuit first, const Circuit& second) { return first += second; }
  Circuit operator*(std::size_t repeats) const;
  Circuit adjoint() const;
  /// `count` gates from `start`, `step` apart.
  Circuit slice(std::size_t start, std::size_t count, std::ptrdiff_t step = 1) const;

  bool operator==(const Circuit& other) const;

 private:
  /// Splits checked indices into the targets of single gates.
  std::vector<std::vector<Qubit>> targets(std::string_view gate, std::size_t arity,
                                          std::span<const std::int64_t> indices) const;
  Circuit& noise_each(GateKind kind, const Probabilities& p, std::span<const std::int64_t> indices);
  /// No gates, and the same qubits.
  Circuit blank() const { return Circuit(num_qubits_ + hidden_).hide(hidden_); }
  Circuit& apply(GateKind kind, Channel channel, std::span<const std::int64_t> indices);
  PauliString fitted(std::string_view gate, PauliString string) const;
  void check_room(std::size_t more) const;
  /// To change them: no other circuit shares these.
  std::vector<Gate>& own_gates();

  std::size_t num_qubits_;
  std::size_t hidden_ = 0;
  /// Copies of a circuit share them. Null if there are none yet.
  std::shared_ptr<std::vector<Gate>> gates_;
};

}  // namespace paulium

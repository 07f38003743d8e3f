// Parts of a Hamiltonian around some qubits, and the strings to measure in them.
#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "paulium/engine/pauli_sum.hpp"

namespace paulium::engine {

struct Cluster {
  /// In rising order.
  std::vector<Qubit> qubits;
  /// The terms that lie partly inside, each cut down to that part.
  std::vector<Term> rim;
  /// The fewest terms that lead from one of its qubits to another through the outside, or a lower
  /// bound on that.
  double detour = INFINITY;
  /// Whether its own terms leave it in pieces.
  bool is_split = false;
};

class InteractionGraph {
 public:
  /// h must not be spread. Where it `relabels`, clusters that differ only in their qubits' numbers
  /// count as one.
  InteractionGraph(const PauliSum& h, bool relabels);

  /// Those on which h acts.
  const std::vector<Qubit>& qubits() const { return qubits_; }
  /// The qubits within so many terms of the centre. Terms on a qubit after `last` do not count.
  Cluster ball(std::vector<Qubit> centre, std::size_t radius, Qubit last = ~Qubit{0}) const;
  /// These qubits, with the shortest paths between those that are at most `longest` terms apart.
  std::vector<Qubit> joined(const std::vector<Qubit>& qubits, double longest) const;
  /// Finds `detour` as far as `longest`, and `is_split`.
  void survey(Cluster& cluster, double longest, Qubit last) const;
  /// The size of the largest term on several qubits.
  double coupling() const { return coupling_; }
  /// The terms wholly on these qubits.
  std::vector<Term> terms_within(const std::vector<Qubit>& qubits) const;
  Width width() const { return width_; }
  bool relabels() const { return relabels_; }

 private:
  /// How a search from some qubits has come to another.
  struct Trail {
    Qubit source;
    Qubit previous;
    double length;
  };
  /// Searches outward from all the sources at once. It calls `meet(a, b)` for each term that joins
  /// the trails of two of them, until that returns true or they could only be longer than
  /// `longest`.
  template <class Meet>
  bool search(std::map<Qubit, Trail>& trails, double longest, Qubit last, Meet meet) const;
  /// In rising order.
  std::vector<std::size_t> terms_touching(const std::vector<Qubit>& qubits, Qubit last) const;

  std::vector<Term> terms_;
  std::vector<std::vector<Qubit>> supports_;
  std::map<Qubit, std::vector<std::size_t>> terms_on_;
  std::vector<Qubit> qubits_;
  Width width_;
  bool relabels_;
  double coupling_ = 0;
};

/// The places of some values among a cluster's.
struct ClusterProbes {
  /// ⟨AB⟩ - ⟨A⟩⟨B⟩, for A at the centre and B on the rim. B's term has this coefficient.
  struct Tie {
    std::size_t both;
    std::size_t centre;
    std::size_t rim;
    double coupling;
  };
  /// About how much the rim's terms could change the value: through the string's own ties, or
  /// through two of its letters' ties and the detour between them. A term passes on `per_link` of a
  /// tie.
  double tie(std::span<const Complex> values, double beta, double per_link) const;

  double detour = INFINITY;
  std::size_t value = 0;
  std::vector<Tie> of_string;
  std::vector<Tie> of_letters;
};

/// Distinct clusters, each with the strings that are wanted of it.
class ClusterList {
 public:
  struct Entry {
    PauliSum h;
    std::vector<PauliSum> probes;
    /// Those of the first cluster that was like it.
    std::vector<Qubit> qubits;
    std::map<std::string, std::size_t> places;
  };

  /// Returns its place.
  std::size_t add(const InteractionGraph& graph, const std::vector<Qubit>& qubits);
  /// For a cluster that was added at that place, and the string at its centre.
  ClusterProbes add_probes(std::size_t place, const Cluster& cluster, const PauliString& string,
                           bool with_value);

  const std::vector<Entry>& all() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  std::map<std::vector<Word>, std::size_t> places_;
};

}  // namespace paulium::engine

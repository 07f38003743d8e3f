#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "paulium/algebra/tableau.hpp"
#include "paulium/algebra/transfer.hpp"
#include "schedule/centered_map.hpp"
#include "schedule/layer.hpp"

namespace paulium::engine {

/// Pauli noise multiplies a string by `factors[k]`, where bit j of k tells whether it anticommutes
/// with probe j. In this form noise can act before Cliffords that are held back.
struct Noise {
  static constexpr std::size_t kMaxProbes = 2 * Transfer::kMaxArity;
  std::vector<PauliString> probes;
  std::vector<double> factors;
  bool operator==(const Noise&) const = default;
};

/// A transfer matrix that is not diagonal, on its qubits.
struct LocalMap {
  LocalMap(std::vector<Qubit> targets, std::shared_ptr<const Transfer> transfer, bool is_unitary);

  bool operator==(const LocalMap& other) const {
    return qubits == other.qubits && *matrix == *other.matrix;
  }
  /// Of one copy of its matrix. A stage makes two.
  std::size_t bytes() const {
    return (std::size_t{matrix->size()} + 16) * matrix->size() * sizeof(double);
  }
  /// Whether it mixes strings only in pairs, on one qubit, as damping does.
  bool pairs() const { return qubits.size() == 1 && moves.size() == 1; }

  std::vector<Qubit> qubits;
  std::shared_ptr<const Transfer> matrix;
  bool unitary;
  /// They span what it can multiply a string by.
  std::vector<PauliString> moves;
  /// Whether it changes strings that have only identities on its qubits.
  bool spreads = false;
};

/// Multiplies a string by exp(-gamma · max(0, weight - above)).
struct Damping {
  double gamma = 0;
  double above = 0;
  bool operator==(const Damping&) const = default;
};

struct Operation {
  enum class Kind : std::uint8_t {
    /// A string P that anticommutes with the generator G becomes cos P + i sin GP.
    rotation,
    clifford,
    noise,
    local,
    /// Checkpoints use 4 for something else.
    damping = 5,
    /// A program has only these and merges, or none.
    centered,
    /// Each string becomes its chosen image under the symmetry, and equal ones merge.
    merge,
  };

  /// What a rotation needs in a gradient.
  struct Derivative {
    /// Its place among the circuit's rotations.
    std::size_t angle = 0;
    /// 1 or -1: the sign of its angle in `sin`.
    double sign = 0;
    /// The weight of its derivative in the tangent (see storage/numbers.hpp).
    double direction = 0;
    bool operator==(const Derivative&) const = default;
  };

  Kind kind = Kind::rotation;
  PauliString generator{};
  double cos = 1;
  double sin = 0;
  std::shared_ptr<const Tableau> tableau{};
  std::shared_ptr<const Noise> noise{};
  std::shared_ptr<const LocalMap> local{};
  std::shared_ptr<const Damping> damping{};
  const CenteredMap* centered = nullptr;
  /// For a merge: the layer that follows. No stage depends on it.
  const Layer* layer = nullptr;
  /// How many gates of the circuit it stands for, absorbed Cliffords included.
  std::size_t gates = 1;
  /// Only in a program that was compiled for a gradient or a surrogate.
  Derivative derivative{};
  std::shared_ptr<const Tableau> inverse_tableau{};

  bool operator==(const Operation& other) const;

  /// About what it takes at most, with its share of the lists that order and index it.
  std::size_t bytes() const;

  /// Whether it can turn one term into several. The others can run while terms are written out.
  bool branches() const {
    return kind == Kind::rotation || kind == Kind::local || kind == Kind::centered;
  }

  bool acts_everywhere() const { return damping || layer != nullptr || (local && local->spreads); }

  /// Visits strings that span what a branching operation can multiply a term by.
  template <class Visit>
  void for_each_move(Visit visit) const {
    if (kind == Kind::rotation) visit(generator);
    if (centered != nullptr) {
      for (const Qubit qubit : centered->qubits) {
        for (const Letter letter : {Letter::X, Letter::Z}) visit(PauliString(letter, qubit));
      }
    }
    if (!local) return;
    for (const PauliString& move : local->moves) visit(move);
  }

  /// The qubits that it reads or changes. For noise, one may come up several times. Damping and a
  /// merge read them all, and list none.
  template <class Visit>
  void for_each_qubit(Visit visit) const {
    const auto visit_letter = [&](Qubit qubit, Letter /*letter*/) { visit(qubit); };
    generator.for_each_letter(visit_letter);
    if (tableau) {
      for (const auto& [qubit, images] : tableau->changed()) visit(qubit);
    } else if (noise) {
      for (const PauliString& probe : noise->probes) probe.for_each_letter(visit_letter);
    } else if (local) {
      for (const Qubit qubit : local->qubits) visit(qubit);
    } else if (centered != nullptr) {
      for (const Qubit qubit : centered->qubits) visit(qubit);
    }
  }
};

/// In the order in which they act on the operator.
using Operations = std::vector<Operation>;

std::size_t bytes_of(std::span<const Operation> operations);

/// A diagonal transfer matrix, with only the probes that its factors depend on.
Noise noise_of(const Transfer& diagonal, std::span<const Qubit> qubits);

}  // namespace paulium::engine

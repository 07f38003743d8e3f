// A circuit as the engine runs it. The program depends on the circuit and the options alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/algebra/tableau.hpp"
#include "paulium/engine/options.hpp"

namespace paulium::engine {

struct Operation {
  enum class Kind : std::uint8_t {
    /// A string P that anticommutes with the generator G becomes cos P + i sin GP.
    rotation,
    clifford,
  };

  Kind kind = Kind::rotation;
  PauliString generator{};
  double cos = 1;
  double sin = 0;
  std::shared_ptr<const Tableau> tableau{};
  /// How many gates of the circuit it stands for, absorbed Cliffords included.
  std::size_t gates = 1;

  /// Whether it can turn one term into several. The others run while terms are written out.
  bool branches() const { return kind == Kind::rotation; }

  template <class Visit>
  void for_each_qubit(Visit visit) const {
    generator.for_each_letter([&](Qubit qubit, Letter /*letter*/) { visit(qubit); });
    if (!tableau) return;
    for (const auto& [qubit, images] : tableau->changed()) visit(qubit);
  }
};

/// In the order in which they act on the operator.
using Program = std::vector<Operation>;

Program compile(const Circuit& circuit, const Options& options);

/// Moves operations that commute past each other to form layers, unless that saves few stages.
void reorder(Program& program);

}  // namespace paulium::engine

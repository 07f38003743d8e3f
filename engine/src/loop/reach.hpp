// A product state sees only the strings that flip none of its qubits, and a rotation changes which
// qubits a string flips with an amplitude of at most its sine. So the gates still to come bound
// the value that a string can have, by its flips alone. Flips go by a linear hash of a few bits,
// which can only raise the bounds.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "paulium/engine/state.hpp"
#include "schedule/program.hpp"
#include "schedule/stage.hpp"
#include "storage/counted_vector.hpp"

namespace paulium::engine {

class Reach {
 public:
  /// Every bound is 1.
  Reach() = default;
  /// Rotations have their largest sines. It refers to the state.
  Reach(const Program& program, const ProductState& state);

  /// Whether the rotations that flip qubits come in runs of two or more, on average, that flip the
  /// same ones, as those of an excitation do. It is false if anything else changes flips.
  static bool has_long_runs(std::span<const Operation> program, const ProductState& state);
  /// Over all strings that rotations can bring to the state, and over the program.
  double mean_bound() const { return mean_bound_; }

  /// Fills the task's `reaches`, `flip_hashes` and `flip_bits`.
  void add_to(StageTask& task, const Program& program, const Plan& plan) const;
  /// The bound for one string, before the whole program.
  double at_start(const PauliString& string) const {
    const StepReach first = at(0, string);
    return first(first.generator);
  }

 private:
  /// Rotations in a row that flip the same qubits.
  struct Run {
    std::size_t first;
    std::uint64_t flips;
    double sine = 0;
    std::size_t rotations = 0;
  };

  /// From this operation on.
  StepReach at(std::size_t operation, const PauliString& generator) const;
  std::uint64_t hash_of(Qubit qubit, Letter letter) const;
  std::uint64_t hash_of(const PauliString& string) const;
  bool keeps_flips(const Operation& operation) const;
  std::vector<Run> runs_from_end(std::span<const Operation> program) const;

  const ProductState* state_ = nullptr;
  std::uint32_t mask_ = 0;
  double mean_bound_ = 1;
  /// From the end of the program: the first operation that each table holds for.
  std::vector<std::size_t> firsts_;
  CountedVector<std::uint8_t> tables_;
};

}  // namespace paulium::engine

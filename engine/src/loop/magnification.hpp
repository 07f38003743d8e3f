#pragma once

#include <cstddef>
#include <vector>

#include "files/word_stream.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

/// How much inverse noise can enlarge what was dropped before it, as logarithms. Only channels in
/// the light cone of the uncut operator count, because all that is dropped stays within it.
class Magnification {
 public:
  /// For an operator on these qubits, among which may be free slots.
  void start(std::span<const Qubit> qubits);
  /// Programs are entered in the order in which they run.
  void enter(const Program& program);
  /// Of the programs after the one entered next.
  void forget_later() { later_ = 0; }
  void expect_later(const Program& program, std::size_t repeats);

  /// By these operations of the present program.
  double between(std::size_t begin, std::size_t end) const { return ahead_[begin] - ahead_[end]; }
  /// By all from this one on.
  double from(std::size_t begin) const { return ahead_[begin] + later_; }

  /// For a checkpoint that holds the program from `begin` on.
  void put(WordStream& stream, std::size_t begin) const;
  void get(WordStream& stream, const Program& rest);

 private:
  /// After the present program.
  Support cone_;
  /// For each place in that program: by the operations from there to its end.
  std::vector<double> ahead_{0};
  double later_ = 0;
};

/// That logarithm for a whole program, and an operator on these qubits.
double log_gain(const Program& program, std::span<const Qubit> qubits);

}  // namespace paulium::engine

// How long a stage in the centered basis may be. Its cosets are the terms that agree outside its
// qubits, so a longer one has fewer and larger cosets. Bounds on dense matrices are far too loose
// to tell how large, so it is judged on a sample.
#pragma once

#include <cstddef>
#include <vector>

#include "rules/truncation.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

/// Real rows that are chosen by a hash of their strings, and so are the same on any ranks.
struct TermSample {
  /// A new one costs a pass over the terms, so one serves several stages of a steady sum.
  bool stands_for(std::size_t now) const {
    return uses < 8 && 4 * now < 5 * terms && 4 * terms < 5 * now;
  }

  std::size_t size() const { return rows.size() / (layout.words() + 1); }
  const Word* operator[](std::size_t k) const { return &rows[k * (layout.words() + 1)]; }

  Layout layout{};
  std::vector<Word> rows{};
  /// Of the whole sum.
  std::size_t terms = 0;
  unsigned uses = 0;
};

/// At least 1. `room` is the most terms that a coset should have, where memory limits that. The
/// stage may then make four times as many. A small sum has smaller cosets `for_many_threads`.
std::size_t centered_steps(const Program& program, std::size_t begin, const Support& support,
                           const TermSample& sample, const Truncation& truncation, std::size_t room,
                           bool for_many_threads);

}  // namespace paulium::engine

#pragma once

#include "methods/solvers/continuous/subspace.hpp"

namespace paulium::engine {

/// The generator times a step's length, within a subspace. That of a commutator is antisymmetric
/// there too, so its exponential keeps the norm.
///
/// A rotation by a small angle a, into a string outside, would shrink its source by a²/2 in the
/// step, and by more in the next if that string were kept. So the matrix damps the source by a².
/// Without that, small terms would never leave, and the same error would take twice the time.
class StepMatrix {
 public:
  /// What a string with a coefficient of 1 loses to strings outside.
  struct Leak {
    double sum = 0;
    double squares = 0;
    double damping = 0;
  };

  StepMatrix(Run& run, const Links& links, const Subspace& space, double length);

  /// By the number of the string.
  std::span<const Leak> leaks() const { return leaks_; }

  /// On this rank, whether their strings were found or not.
  std::size_t links_tried() const { return links_tried_; }

  /// Whether real and imaginary parts give to each other, as they do at a momentum.
  bool mixes_parts() const { return !phases_.empty(); }

  /// Calls `take(state, number, value)` with this rank's entries of one part of the matrix times a
  /// vector, each summed in the order of the links. Returns the sum of the states, which start at
  /// 0.
  template <class Take>
  double multiply(std::span<const Column> parts, std::size_t part, Take take) const {
    const Column& column = parts[part];
    const Column& other = parts[parts.size() - 1 - part];
    const double sign = part == 0 ? 1 : -1;
    PerWorker<double> states(run_);
    run_.parallel(parts_.size(), [&](std::size_t worker, std::size_t k) {
      double state = 0;
      const Entry* entry = parts_[k].entries.data();
      const std::uint32_t* turn = mixes_parts() ? parts_[k].turns.data() : nullptr;
      for (const auto [number, count, diagonal] : parts_[k].rows) {
        double sum = diagonal * column[number];
        const Entry* const end = entry + count;
        for (; turn != nullptr && entry != end; ++entry, ++turn) {
          // A neighbour's coefficient is that of its chosen string, over the phase.
          const Complex phase = phases_[*turn];
          sum += weights_[entry->weight] * (phase.real() * column[entry->number] +
                                            sign * phase.imag() * other[entry->number]);
        }
        for (; entry != end; ++entry) sum += weights_[entry->weight] * column[entry->number];
        take(state, number, sum);
      }
      states[worker] += state;
    });
    double sum = 0;
    states.for_each([&](double state) { sum += state; });
    return sum;
  }

 private:
  struct Entry {
    std::uint32_t number;
    std::uint32_t weight;
  };
  struct Row {
    std::uint32_t number;
    std::uint32_t count;
    double diagonal;
  };
  /// Its rows are sorted by their counts, so that the processor can foresee where each ends.
  struct Part {
    CountedVector<Row> rows;
    CountedVector<Entry> entries;
    /// At a momentum, one for each entry.
    CountedVector<std::uint32_t> turns;
  };
  struct Scratch;

  Part make_part(const Links& links, const StringSet& strings, std::size_t first, std::size_t end,
                 Scratch& scratch);

  Run& run_;
  /// Four for each link, and then 0.
  std::vector<double> weights_;
  std::span<const Complex> phases_;
  std::vector<Leak> leak_of_link_;
  std::vector<Part> parts_;
  CountedVector<Leak> leaks_;
  std::size_t links_tried_ = 0;
};

}  // namespace paulium::engine

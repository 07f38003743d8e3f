#pragma once

#include <cstring>
#include <utility>

#include "kernels/workspace.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.

/// Makes room for the numbers under `end` and one batch more, and keeps those under `kept`. Terms
/// are numbered from 1, so that number is the aligned one.
template <class T>
PAULIUM_INLINE T* reserve_column(Buffer<T>& buffer, std::size_t end, std::size_t kept) {
  return buffer.reserve(end + 2 * kMostLanes, kept + kMostLanes) + kMostLanes - 1;
}

/// Number 0 stands in for a partner that is absent. It alone has -0 as its first double.
inline constexpr Word kAbsent = Word{1} << 63;

/// What is known of the terms of a list, by their numbers.
template <unsigned C>
struct Columns {
  /// Zeros follow the last term, up to a whole batch.
  double* values[C];
  /// Where a step writes if it reads other lanes' values.
  double* next[C];
  /// What a step has given to each term's absent partner.
  double* children[C];
  /// The terms whose children may live.
  Index* parents;
  /// Only under a rule whose floors read sizes.
  double* floors;
  Word* hashes;
  /// Only where the task has `reaches`: the hash of the qubits that each string flips.
  Index* flips;
};

/// What a step needs to apply floors.
struct StepFloors {
  /// A child's floor is at least this times its parent's.
  double least_share = 0;
  /// For sampling: the hash of the generator, and the key of the gate.
  Word shift = 0;
  Word key = 0;
};

/// The coefficients of a list of terms, and the one loop that takes them through a gate.
template <class Simd, Numbers N>
class Coefficients : public Columns<doubles_in(N)> {
  using Batch = typename Simd::Batch;
  using Ints = WordLanes<Simd>;
  static constexpr unsigned C = doubles_in(N);

 public:
  Coefficients(ColumnSpace& space, Sink& sink, bool has_flips)
      : Columns<C>{},
        has_floors(sink.rule.has_floors_by_size()),
        has_flips_(has_flips),
        space_(space),
        sink_(sink) {}

  void reserve(std::size_t end, std::size_t kept) {
    const bool swapped = this->values[0] == space_.values[1][0].data() + kMostLanes - 1;
    for (unsigned v = 0; v < C; ++v) {
      this->values[v] = reserve_column(space_.values[swapped ? 1 : 0][v], end, kept);
      this->next[v] = reserve_column(space_.values[swapped ? 0 : 1][v], end, 0);
      this->children[v] = reserve_column(space_.children[v], end, kept);
      this->values[v][0] = this->next[v][0] = as_double(kAbsent);
    }
    this->parents = reserve_column(space_.parents, end, kept);
    if (has_flips_) this->flips = reserve_column(space_.flips, end, kept);
    if (!has_floors) return;
    this->floors = reserve_column(space_.floors, end, kept);
    this->hashes = reserve_column(space_.hashes, end, kept);
  }

  PAULIUM_INLINE void get(std::size_t number, double* value) const {
    for (unsigned v = 0; v < C; ++v) value[v] = this->values[v][number];
  }
  PAULIUM_INLINE void set(std::size_t number, const double* value, unsigned negate = 0) {
    for (unsigned v = 0; v < C; ++v)
      this->values[v][number] = unlike_absent(signed_value(value[v], negate), v);
  }

  /// After terms have been added or removed.
  PAULIUM_INLINE void end_at(std::size_t end) {
    for (double* const column : this->values)
      std::memset(column + end, 0, Simd::kWidth * sizeof(double));
    if (has_floors) std::memset(this->floors + end, 0x3F, Simd::kWidth * sizeof(double));
  }

  /// How many of the terms have not been dropped.
  std::size_t living(std::size_t end) const {
    std::size_t count = 0;
    for (std::size_t at = 1; at < end; at += Simd::kWidth) {
      Batch sizes = Simd::abs(Simd::load(this->values[0] + at));
      if constexpr (C > 1) sizes += Simd::abs(Simd::load(this->values[1] + at));
      count += count_bits(Simd::bits(sizes > Batch(0.0)));
    }
    return count;
  }

  /// Applies a gate of gates.hpp, made of these parts, and then the rule. Returns the number of
  /// `parents`.
  template <class Gate, class... Parts>
  PAULIUM_INLINE std::size_t apply(std::size_t end, const Parts&... parts) {
    const std::size_t born =
        has_floors ? sweep<true, Gate>(end, parts...) : sweep<false, Gate>(end, parts...);
    if constexpr (!Gate::kInPlace) {
      for (unsigned v = 0; v < C; ++v) std::swap(this->values[v], this->next[v]);
    }
    return born;
  }

  const bool has_floors;
  /// Of the step under way, if it `has_floors`.
  StepFloors step_floors;

 private:
  /// Only the real part of a complex number can be -0 in a term that lives.
  template <class Lanes>
  PAULIUM_INLINE static Lanes unlike_absent(Lanes value, unsigned v) {
    return N != Numbers::real && v == 0 ? value + Lanes(0.0) : value;
  }

  template <bool Floors, class Gate, class... Parts>
  [[gnu::noinline]] std::size_t sweep(std::size_t end, const Parts&... parts) {
    // Copies, which the stores below cannot be taken to change.
    const Columns<C> columns = *this;
    const Gate gate(parts...);
    const StepFloors step = step_floors;
    Cut<N, Simd> cut(sink_.rule);
    Cut<N, Simd> cut_children(cut);
    Index* parents = columns.parents;
    // Gathers run a batch ahead, so that the arithmetic does not wait for them.
    auto ahead = gate.gather(columns, 1);
    for (std::size_t at = 1; at < end; at += Simd::kWidth) {
      const auto gathered = ahead;
      if (at + Simd::kWidth < end) ahead = gate.gather(columns, at + Simd::kWidth);
      Batch mine[C];
      Batch value[C];
      Batch child[C];
      for (unsigned v = 0; v < C; ++v) mine[v] = Simd::load(columns.values[v] + at);
      if constexpr (requires { &Gate::only_shrinks; }) {
        if (gate.only_shrinks(at, mine, cut_children)) [[likely]] {
          Simd::store(columns.values[0] + at, mine[0]);
          continue;
        }
      }
      gate(columns, at, gathered, mine, value, child);

      const Batch floor = Floors ? Simd::load(columns.floors + at) : Batch(0.0);
      const auto hashes = Floors ? Ints::load(columns.hashes + at) : typename Ints::Words{};
      Floors ? cut(value, floor, hashes, step.key) : cut(value);
      for (unsigned v = 0; v < C; ++v)
        Simd::store((Gate::kInPlace ? columns.values : columns.next)[v] + at,
                    unlike_absent(value[v], v));

      if constexpr (Gate::kBranches) {
        const unsigned born = Floors ? cut_children.may_keep(child, floor * step.least_share,
                                                             hashes ^ step.shift, step.key)
                                     : cut_children(child);
        for (unsigned v = 0; v < C; ++v) Simd::store(columns.children[v] + at, child[v]);
        parents += list_lanes<Simd>(born, static_cast<Index>(at), parents);
      }
    }
    cut.add(cut_children);
    cut.add_to(sink_.tally);
    return static_cast<std::size_t>(parents - columns.parents);
  }

  bool has_flips_;
  ColumnSpace& space_;
  Sink& sink_;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine

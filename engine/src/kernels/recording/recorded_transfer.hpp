#pragma once

#include "kernels/recording/recorded_terms.hpp"

namespace paulium::engine {

/// Applies a local map to the terms of a recording. Edges run in the order of the codes that they
/// start from, so that those into one term add up alike wherever the terms lie.
template <class Simd, unsigned K>
class RecordedTransfer {
  static constexpr unsigned P = kRecordedPoints;

 public:
  RecordedTransfer(RecordedTerms<Simd, K>& terms, RecordSpace& space, const TransferMap& map,
                   RecordedStep& step)
      : terms_(terms), space_(space), map_(map), step_(step) {}

  void run() { apply(choose_moves(list_by_code())); }

 private:
  Index list_by_code() {
    constexpr unsigned kCodes = 1U << 2 * Transfer::kMaxArity;
    Index counts[kCodes + 1]{};  // NOLINT(modernize-avoid-c-arrays)
    Index* const starts = counts;
    const auto for_each_moving = [&](auto visit) {
      for (Index number = 1; number < terms_.table.end(); ++number) {
        const unsigned code = map_.code_of(terms_.table[number]);
        if (terms_.sizes[number] != 0 && (map_.moving >> code & 1) != 0) visit(number, code);
      }
    };
    for_each_moving([&](Index /*number*/, unsigned code) { ++starts[code + 1]; });
    for (unsigned code = 0; code < kCodes; ++code) starts[code + 1] += starts[code];
    Index* const chosen = space_.chosen.reserve(starts[kCodes]);
    for_each_moving([&](Index number, unsigned code) { chosen[starts[code]++] = number; });
    return starts[kCodes];
  }

  PAULIUM_INLINE double weight_of_edge(unsigned from, unsigned to) const {
    return map_.column(from)[to] - (from == to ? 1 : 0);
  }

  /// Calls `visit(end, code, amount)` for each edge from a term. `end` is 0 if it is left out.
  template <class Visit>
  PAULIUM_INLINE void for_each_edge(Index from, Visit visit) {
    const std::size_t words = terms_.strings.words();
    const unsigned code = map_.code_of(terms_.table[from]);
    Temporary<K> image = Scratch<K>(space_.scratch, terms_.strings, 2)[1];
    for (Word rest = map_.images[code] | Word{1} << code; rest != 0; rest &= rest - 1) {
      const unsigned to = lowest_bit(rest);
      const double amount = terms_.sizes[from] * __builtin_fabs(weight_of_edge(code, to));
      if (amount == 0) continue;
      terms_.strings.combine(terms_.table[from], map_.strings.data() + (to ^ code) * words, image);
      visit(to == code ? from : terms_.end_of_edge(image, amount, step_), code, amount);
    }
  }

  /// A move's kind is the code that it starts from.
  Index choose_moves(Index count) {
    const Index* const chosen = space_.chosen.data();
    // The terms that are made must be known before the edges that only add to them are chosen.
    std::size_t most = 0;
    for (Index k = 0; k < count; ++k) {
      terms_.reserve(map_.pieces * kMostLanes);
      for_each_edge(chosen[k], [&](Index /*to*/, unsigned /*code*/, double /*amount*/) { ++most; });
    }
    Move* const moves = space_.moves.reserve(most);
    Index found = 0;
    for (Index k = 0; k < count; ++k) {
      for_each_edge(chosen[k], [&](Index to, unsigned code, double amount) {
        if (to == 0) return step_.cut.count(amount);
        terms_.settle(chosen[k], step_);
        terms_.settle(to, step_);
        moves[found++] = {chosen[k], to, code};
      });
    }
    return found;
  }

  void apply(Index count) {
    const Move* const moves = space_.moves.data();
    double* const carried = space_.carried.reserve(std::size_t{count} * P);
    for (Index k = 0; k < count; ++k) {
      const auto [from, to, code] = moves[k];
      const double weight = signed_value(weight_of_edge(code, map_.code_of(terms_.table[to])),
                                         terms_.is_negated(from) ^ terms_.is_negated(to));
      terms_.log.add_weight(weight);
      terms_.log.add(terms_.node(from), terms_.node(to), step_.layer, kWeighted + code,
                     terms_.sizes[from] * __builtin_fabs(weight));
      for (unsigned p = 0; p < P; ++p)
        carried[std::size_t{k} * P + p] = weight * terms_.values(from)[p];
    }
    constexpr double kNotMeasured = -1;
    for (Index k = 0; k < count; ++k) {
      terms_.add(moves[k].to, carried + std::size_t{k} * P);
      terms_.sizes[moves[k].to] = kNotMeasured;
    }
    for (Index k = 0; k < count; ++k) {
      if (terms_.sizes[moves[k].to] != kNotMeasured) continue;
      terms_.measure(moves[k].to);
      terms_.apply_rule(moves[k].to, step_);
    }
  }

  RecordedTerms<Simd, K>& terms_;
  RecordSpace& space_;
  const TransferMap& map_;
  RecordedStep& step_;
};

}  // namespace paulium::engine

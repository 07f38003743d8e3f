#pragma once

#include "kernels/recording/recorded_terms.hpp"
#include "simd/word_lanes.hpp"

namespace paulium::engine {

/// Rotates the terms of a recording. At small angles most are too small to have an edge, and are
/// only scanned.
template <class Simd, unsigned K>
class RecordedRotation {
  using Batch = typename Simd::Batch;
  static constexpr unsigned P = kRecordedPoints;

 public:
  RecordedRotation(RecordedTerms<Simd, K>& terms, RecordSpace& space, Sink& sink)
      : terms_(terms), strings_(terms.strings), log_(terms.log), space_(space), sink_(sink) {}

  /// For rotations in a row that flip the same qubits, like those of an excitation: lists once the
  /// terms that any of them may need, and drops those that the state can no longer see.
  void start_shortlist(const Step* first, Index count, RecordedStep& step) {
    double most_sine = 0;
    double most_shrink = 0;
    for (const Step* rotation = first; rotation != first + count; ++rotation) {
      const AnglePoints& angle = log_.angles[rotation->derivative.angle];
      most_sine = ScalarLanes::max(most_sine, angle.most_sine);
      most_shrink = ScalarLanes::max(most_shrink, angle.most_shrink);
    }
    const Index end = terms_.table.end();
    Index* const listed = space_.shortlist.reserve(end);
    const double* const sizes = terms_.sizes;
    const std::uint32_t* const flips = terms_.flips;
    const StepReach reach = step.reach;
    const double tolerance = log_.tolerance;
    Cut<Numbers::real> missed(sink_.rule);
    Index found = 0;
    for (Index number = 1; number < end; ++number) {
      const double seen = sizes[number] * reach(flips[number]);
      const double branch = sizes[number] * most_sine * reach(flips[number] ^ reach.generator);
      const double own = seen * most_shrink;
      // One test, not two: either alone is unpredictable.
      if (__builtin_bit_cast(Word, seen) - 1 < __builtin_bit_cast(Word, tolerance) - 1) {
        terms_.drop(number, seen, step);
        continue;
      }
      const bool needed = ScalarLanes::max(branch, own) >= tolerance;
      missed.count(ScalarLanes::select(needed, 0, (branch + own) * count));
      listed[found] = number;
      found += static_cast<Index>(needed);
    }
    missed.add_to(sink_.tally);
    for (Index k = 0; k < found; ++k) terms_.flips[listed[k]] |= kShortlisted;
    shortlisted_ = found;
    has_shortlist_ = true;
  }

  void end_shortlist() {
    for (Index k = 0; k < shortlisted_; ++k)
      terms_.flips[space_.shortlist.data()[k]] ^= kShortlisted;
    has_shortlist_ = false;
  }

  void rotate(const Step& rotation, const Word* packed, RecordedStep& step) {
    const AnglePoints& angle = log_.angles[rotation.derivative.angle];
    Temporary<K> generator = scratch_[0];
    Temporary<K> swapped = scratch_[1];
    strings_.copy(packed, generator);
    for (std::size_t w = 0; w < strings_.words(); ++w) swapped[w] = swap_halves(generator[w]);
    const Index count = has_shortlist_ ? list_from_shortlist(swapped) : list_large(angle, swapped);
    terms_.reserve(count);
    const Index moves = choose_moves(count, angle, generator, rotation.derivative.sign < 0, step);
    apply(moves, angle, step);
    if (has_shortlist_) extend_shortlist(moves);
  }

 private:
  static constexpr std::uint32_t kShortlisted = 1U << 31;
  /// A term's size is not measured again for a cosine this close to 1.
  static constexpr double kSlightShrink = 1.0 / 1024;

  Index list_from_shortlist(const Word* swapped) {
    Index* const chosen = space_.chosen.reserve(shortlisted_ + 1);
    const Index* const listed = space_.shortlist.data();
    const auto table = terms_.table;
    const double* const sizes = terms_.sizes;
    Index count = 0;
    for (Index k = 0, end = shortlisted_; k < end; ++k) {
      const Index number = chosen[count] = listed[k];
      count += strings_.overlap_parity(table[number], swapped) &
               static_cast<Index>(__builtin_bit_cast(Word, sizes[number]) != 0);
    }
    return count;
  }

  void extend_shortlist(Index count) {
    const Move* const moves = space_.moves.data();
    Index* const listed =
        space_.shortlist.reserve(std::size_t{shortlisted_} + count + 1, shortlisted_);
    std::uint32_t* const flips = terms_.flips;
    Index found = shortlisted_;
    for (Index k = 0; k < count; ++k) {
      const Index number = listed[found] = moves[k].to != 0 ? moves[k].to : moves[k].from;
      found += static_cast<Index>(flips[number] < kShortlisted);
      flips[number] |= kShortlisted;
    }
    shortlisted_ = found;
  }

  /// Lists the terms that anticommute with the generator, and are large enough to have an edge.
  Index list_large(const AnglePoints& angle, const Word* swapped) {
    using Ints = WordLanes<Simd>;
    terms_.reserve(0);
    const Index end = terms_.table.end();
    double* const sizes = terms_.sizes;
    for (unsigned lane = 0; lane < kMostLanes; ++lane) sizes[end + lane] = 0;
    Index* const chosen = space_.chosen.reserve(end);
    const auto table = terms_.table;
    Cut<Numbers::real, Simd> cut(sink_.rule);
    const Batch most(EdgeLog::kEdgesPerFloor *
                     ScalarLanes::max(angle.most_sine, angle.most_shrink));
    const Batch missed(angle.most_sine + angle.most_shrink);
    const Batch zero(0.0);
    Index count = 0;
    for (Index start = 0; start < end; start += 64) {
      Word listed = 0;
      for (Index at = start; at < start + 64 && at < end; at += Simd::kWidth) {
        typename Ints::Words odd{};
        if constexpr (K == 1) {
          odd = Ints::fold(Ints::load(table[at]) & *swapped);
        } else {
          for (Index lane = 0; lane < Simd::kWidth; ++lane)
            odd[lane] = strings_.overlap_parity(table[at + lane], swapped);
        }
        const Batch size = Simd::select(Ints::is_odd(odd), Simd::load(sizes + at), zero);
        const typename Simd::Mask large = cut.keeps(most * size);
        cut.count(Simd::select(large, zero, missed * size));
        listed |= Word{Simd::bits(large)} << (at - start);
      }
      for (; listed != 0; listed &= listed - 1) chosen[count++] = start + lowest_bit(listed);
    }
    cut.add_to(sink_.tally);
    return count;
  }

  /// A move has the edge of the cosine, and unless it ends at 0 that of the sine, since a branch
  /// alone would make the operator grow. Its kind is 1 if that sine is subtracted.
  Index choose_moves(Index count, const AnglePoints& angle, const Word* generator, bool reversed,
                     RecordedStep& step) {
    const Index* const chosen = space_.chosen.data();
    Move* const moves = space_.moves.reserve(count);
    const double tolerance = log_.tolerance;
    const StepReach reach = step.reach;
    Temporary<K> partner = scratch_[1];
    Index found = 0;
    for (Index k = 0; k < count; ++k) {
      const Index from = chosen[k];
      const Word* const string = terms_.table[from];
      const double amount = terms_.sizes[from] * angle.most_sine;
      const double seen = amount * reach(terms_.flips[from] ^ reach.generator);
      strings_.combine(string, generator, partner);
      const Index to = seen < tolerance ? 0 : terms_.end_of_edge(partner, amount, step);
      if (to == 0) {
        const double own = terms_.sizes[from] * angle.most_shrink;
        const double own_seen = own * reach(terms_.flips[from]);
        const bool left_out =
            own_seen < tolerance ||
            own * EdgeLog::kEdgesPerFloor < step.cut.floor_of(string, strings_.words());
        step.cut.count(seen + (left_out ? own_seen : 0));
        if (left_out) continue;
      } else {
        __builtin_prefetch(terms_.values(to));
        terms_.settle(to, step);
      }
      __builtin_prefetch(terms_.values(from));
      terms_.settle(from, step);
      moves[found++] = {from, to, strings_.turn_sign(generator, string) ^ (reversed ? 1 : 0)};
    }
    return found;
  }

  void apply(Index count, const AnglePoints& angle, RecordedStep& step) {
    const Move* const moves = space_.moves.data();
    double* const carried = space_.carried.reserve(std::size_t{count} * P);
    for (Index k = 0; k < count; ++k) {
      const auto [from, to, subtracts] = moves[k];
      const Node node = terms_.node(from);
      const unsigned negative = subtracts ^ terms_.is_negated(from) ^ terms_.is_negated(to);
      log_.add(node, node, step.layer, kShrinks, terms_.sizes[from] * angle.most_shrink);
      if (to != 0)
        log_.add(node, terms_.node(to), step.layer, kAddsSine + negative,
                 terms_.sizes[from] * angle.most_sine);
      const Batch sign(signed_value(1, negative));
      double* const value = terms_.values(from);
      for (unsigned p = 0; p < P; p += Simd::kWidth) {
        const Batch old = Simd::load(value + p);
        Simd::store(carried + std::size_t{k} * P + p, sign * Simd::load(angle.sine + p) * old);
        Simd::store(value + p, old + Simd::load(angle.shrink + p) * old);
      }
    }
    const bool resizes = angle.most_shrink > kSlightShrink;
    for (Index k = 0; k < count && resizes; ++k) terms_.measure(moves[k].from);
    for (Index k = 0; k < count; ++k) {
      if (moves[k].to == 0) continue;
      terms_.add(moves[k].to, carried + std::size_t{k} * P);
      terms_.measure(moves[k].to);
    }
    for (Index k = 0; k < count; ++k) {
      if (moves[k].to != 0) terms_.apply_rule(moves[k].to, step);
    }
    for (Index k = 0; k < count && resizes; ++k) {
      if (terms_.sizes[moves[k].from] != 0) terms_.apply_rule(moves[k].from, step);
    }
  }

  RecordedTerms<Simd, K>& terms_;
  Strings<K> strings_;
  EdgeLog& log_;
  RecordSpace& space_;
  Sink& sink_;
  Scratch<K> scratch_{space_.scratch, strings_, 2};
  bool has_shortlist_ = false;
  Index shortlisted_ = 0;
};

}  // namespace paulium::engine

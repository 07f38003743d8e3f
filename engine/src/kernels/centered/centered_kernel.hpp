#pragma once

#include "kernels/kernels.hpp"
#include "kernels/sink.hpp"
#include "kernels/strings/string_table.hpp"
#include "simd/word_lanes.hpp"

namespace paulium::engine {

// NOLINTBEGIN(modernize-avoid-c-arrays): kernels must not share out-of-line members.
/// Runs gates in the centered basis, on a whole bucket at once.
///
/// The terms that a gate touches form groups, which differ only on its qubits. A group is
/// multiplied by the matrix on SIMD lanes. The first lane flows into the group's rest, the string
/// that has identities there. Most terms outlive a gate, so they stay in one table and only their
/// coefficients are written. `BlockKernel` lists and hashes every term anew for each gate.
template <class Simd, unsigned K>
class CenteredKernel {
  using Batch = typename Simd::Batch;
  /// The groups whose new terms are listed before they are added.
  static constexpr Index kBatch = 128;

 public:
  CenteredKernel(const StageTask& task, Workspace& space, Sink& sink)
      : stage_(task.stage),
        sink_(sink),
        space_(space.centered),
        strings_(task.stage.words),
        scratch_(space_.scratch, strings_, 1),
        terms_(strings_, space_.terms, 4),
        rests_(strings_, space_.rests, 4) {}

  void run(Bucket bucket) {
    load(bucket);
    for (std::size_t k = 0; k < stage_.steps.size(); ++k) {
      const TransferMap& map = stage_.transfers[k];
      norm_ = map.norm;
      if (map.arity == 1) apply<1>(map);
      if (map.arity == 2) apply<2>(map);
      if (map.arity == 3) apply<3>(map);
      if (wasted_ > terms_.end() / 2) forget_dead();
      if (speed_switches.large_term_list.reached_by(terms_.end()))
        pause_between_steps<Numbers::real>(*this, sink_, terms_.bytes());
    }
    write();
  }

  /// For `pause_between_steps`, whose own count of what it drops lacks the error factors. So the
  /// terms are cut here first.
  template <class Keep>
  void retain(Keep keep) {
    Cut<Numbers::real> cut(sink_.rule);
    for (Index term = 1; term < terms_.end(); ++term) {
      double& value = space_.values.data()[term];
      if (cut.with_factors(value, norm_(terms_[term], strings_.words())) != 0)
        keep(terms_[term], &value);
    }
    cut.add_to(sink_.tally);
    forget_dead();
  }

 private:
  /// For each term: which of one word's qubits it has a letter on.
  PAULIUM_INLINE Index* occupied(std::size_t word) const {
    return space_.occupied.data() + word * capacity_;
  }
  PAULIUM_INLINE void note_qubits(Index term, const Word* string) {
    for (std::size_t w = 0; w < strings_.words(); ++w)
      occupied(w)[term] = static_cast<Index>(occupied_bits(string[w]));
  }

  void reserve(std::size_t more) {
    const std::size_t end = terms_.end();
    terms_.reserve(more);
    if (end + more + 8 <= capacity_) return;
    capacity_ = (end + more) / 2 * 3 + 16;
    space_.values.reserve(capacity_, end);
    space_.occupied.reserve(capacity_ * strings_.words());
    for (Index term = 0; term < end; ++term) note_qubits(term, terms_[term]);
  }

  PAULIUM_INLINE void add(StringTable<Simd, K>& terms, const Word* string, double value) {
    note_qubits(terms.end(), string);
    space_.values.data()[terms.end()] = value;
    terms.add(string);
  }

  [[gnu::noinline]] void load(Bucket bucket) {
    const std::size_t rows = count_rows(bucket);
    const std::size_t stride = strings_.words() + 1;
    terms_.reset(rows + rows / 2);
    space_.values.reserve(1)[0] = 0;
    reserve(rows);
    auto terms = terms_;
    for (std::size_t s = 0; s < bucket.size(); ++s) {
      const Word* row = bucket[s].data;
      const Word* ahead = bucket[s + 1 < bucket.size() ? s + 1 : s].data;
      for (std::size_t k = 0; k < bucket[s].rows; ++k, row += stride, ahead += stride) {
        __builtin_prefetch(ahead);
        add(terms, row, as_double(row[strings_.words()]));
      }
    }
    terms_ = terms;
  }

  [[gnu::noinline]] void write() {
    RowCursor cursor(sink_);
    const auto terms = terms_;
    const double* const values = space_.values.data();
    for (Index term = 1; term < terms.end(); ++term) {
      strings_.copy(terms[term], cursor.next());
      cursor.next()[strings_.words()] = as_word(values[term]);
      cursor.advance(static_cast<std::size_t>(values[term] != 0));
    }
    cursor.flush();
  }

  /// A term that is dropped stays in the table as a zero, until those have cost enough.
  [[gnu::noinline]] void forget_dead() {
    double* const values = space_.values.data();
    terms_.filter([&](Index term, Index place) {
      note_qubits(place, terms_[place]);
      return (values[place] = values[term]) != 0;
    });
    wasted_ = 0;
  }

  template <unsigned Arity>
  void apply(const TransferMap& map) {
    const Index touched = list_touched<Arity>(map);
    if (touched == 0) return;
    const Index groups = form_groups<Arity>(map, touched);
    const Index* const order = order_by_size(groups);
    for (Index first = 0; first < groups; first += kBatch) {
      const Index count = groups - first < kBatch ? groups - first : kBatch;
      add_children<Arity>(map, multiply<Arity>(map, order + first, count));
    }
  }

  template <unsigned Arity>
  [[gnu::noinline]] Index list_touched(const TransferMap& map) {
    const Index end = terms_.end();
    Index* const touched = space_.touched.reserve(end + 16);
    const Index* columns[Arity];
    Index bits[Arity];
    for (unsigned q = 0; q < Arity; ++q) {
      columns[q] = occupied(map.slots[q] / kQubitsPerWord);
      bits[q] = map.slots[q] % kQubitsPerWord;
    }
    Index count = 0;
    for (Index first = 0; first < end; first += 8) {
      unsigned lanes = 0;
      for (unsigned q = 0; q < Arity; ++q)
        lanes |= WordLanes<Simd>::bits_of_eight(columns[q] + first, bits[q]);
      count += list_lanes<Simd, 8>(lanes, first, touched + count);
    }
    while (count > 0 && touched[count - 1] >= end) --count;
    return count;
  }

  /// Groups are numbered from 1, as their rests are. Each has a bit for the code of each member.
  template <unsigned Arity>
  [[gnu::noinline]] Index form_groups(const TransferMap& map, Index count) {
    constexpr unsigned kSize = 1U << 2 * Arity;
    rests_.reset(count);
    auto rests = rests_;
    const auto terms = terms_;
    const Strings<K> strings = strings_;
    const Index* const touched = space_.touched.data();
    Word* const present = space_.present.reserve(count + 2);
    Index* const groups = space_.groups.reserve(count);
    std::uint8_t* const codes = space_.codes.reserve(count);
    const Word* const all_bits = map.strings.data() + (kSize - 1) * strings.words();
    Slot slots[Arity];
    for (unsigned q = 0; q < Arity; ++q) slots[q] = map.slots[q];
    Temporary<K> rest = scratch_[0];
    for (Index k = 0; k < count; ++k) {
      const Word* const string = terms[touched[k]];
      unsigned code = 0;
      for (unsigned q = 0; q < Arity; ++q) {
        const Word word = string[K == 1 ? 0 : slots[q] / kQubitsPerWord];
        code |= static_cast<unsigned>(letter_in(word, slots[q])) << 2 * q;
      }
      for (std::size_t w = 0; w < strings.words(); ++w) rest[w] = string[w] & ~all_bits[w];
      codes[k] = static_cast<std::uint8_t>(code);
      groups[k] = rests.intern(rest);
    }
    rests_ = rests;
    std::memset(present, 0, rests.end() * sizeof(Word));
    Index* const members = space_.members.reserve(std::size_t{rests.end()} * kSize);
    for (Index k = 0; k < count; ++k) {
      present[groups[k]] |= Word{1} << codes[k];
      members[std::size_t{groups[k]} * kSize + codes[k]] = touched[k];
    }
    return rests.end() - 1;
  }

  /// So that the loops over a group's members have lengths that can be predicted.
  [[gnu::noinline]] const Index* order_by_size(Index groups) {
    const Word* const present = space_.present.data();
    Index starts[65]{};
    for (Index group = 1; group <= groups; ++group) ++starts[count_bits(present[group]) + 1];
    for (unsigned size = 1; size < 65; ++size) starts[size] += starts[size - 1];
    Index* const order = space_.groups.data();
    for (Index group = 1; group <= groups; ++group)
      order[starts[count_bits(present[group])]++] = group;
    return order;
  }

  /// Returns the number of children, which it lists by their places among the results.
  template <unsigned Arity>
  [[gnu::noinline]] Index multiply(const TransferMap& map, const Index* groups, Index count) {
    constexpr unsigned kSize = 1U << 2 * Arity;
    constexpr unsigned kRegisters = (kSize + Simd::kWidth - 1) / Simd::kWidth;
    constexpr unsigned kRoom = kSize < 8 ? 8 : kSize;
    const auto rests = rests_;
    const StringNorm norm = norm_;
    const Word* const present = space_.present.data();
    const Index* const all_members = space_.members.data();
    const double* const columns = map.column(0);
    const auto of_codes = map.error_factors();
    double* const values = space_.values.data();
    double* const results = space_.results.reserve((kBatch + 1) * kRoom);
    Index* const parents = space_.parents.reserve(kBatch + 1);
    Index* const children = space_.children.reserve((kBatch + 1) * kRoom);
    Cut<Numbers::real, Simd> cut(sink_.rule);
    Index fertile = 0;
    Index born = 0;
    Index dead = 0;
    for (Index k = 0; k < count; ++k) {
      const Index group = groups[k];
      const Index* const members = all_members + std::size_t{group} * kSize;
      const Word codes = present[group];
      Batch sums[kRegisters];
      for (Batch& sum : sums) sum = Batch(0.0);
      // In the order of the codes, which is the same however the rows arrived.
      for (Word rest = codes; rest != 0; rest &= rest - 1) {
        const double* const column = columns + lowest_bit(rest) * kRoom;
        const Batch value(values[members[lowest_bit(rest)]]);
        for (unsigned r = 0; r < kRegisters; ++r)
          sums[r] += Simd::load(column + r * Simd::kWidth) * value;
      }
      double* const result = results + fertile * kRoom;
      const auto of_rest = norm(rests[group], strings_.words());
      Word kept = 0;
      for (unsigned r = 0; r < kRegisters; ++r) {
        const ErrorFactors<Batch> factors{
            Batch(of_rest.bound) * Simd::load(of_codes.bound + r * Simd::kWidth),
            Batch(of_rest.undiscounted) * Simd::load(of_codes.undiscounted + r * Simd::kWidth)};
        kept |= Word{cut.with_factors(sums[r], factors)} << r * Simd::kWidth;
        Simd::store(result + r * Simd::kWidth, sums[r]);
      }
      for (Word rest = codes; rest != 0; rest &= rest - 1)
        values[members[lowest_bit(rest)]] = result[lowest_bit(rest)];
      dead += count_bits(codes & ~kept);
      const Word fresh = kept & ~codes;
      for (unsigned lane = 0; lane < kSize; lane += 8)
        born += list_lanes<Simd, 8>(fresh >> lane & 255, fertile * kRoom + lane, children + born);
      parents[fertile] = group;
      fertile += static_cast<Index>(fresh != 0);
    }
    cut.add_to(sink_.tally);
    wasted_ += dead;
    return born;
  }

  /// A flow may meet a term that is there already. Their sum is cut again.
  template <unsigned Arity>
  [[gnu::noinline]] void add_children(const TransferMap& map, Index count) {
    constexpr unsigned kRoom = Arity == 1 ? 8 : 1U << 2 * Arity;
    reserve(count);
    auto terms = terms_;
    const auto rests = rests_;
    const StringNorm norm = norm_;
    const Word* const letters = map.strings.data();
    const Index* const children = space_.children.data();
    const Index* const parents = space_.parents.data();
    const double* const results = space_.results.data();
    double* const values = space_.values.data();
    Cut<Numbers::real> cut(sink_.rule);
    Temporary<K> string = scratch_[0];
    for (Index k = 0; k < count; ++k) {
      const Index child = children[k];
      strings_.combine(rests[parents[child / kRoom]], letters + child % kRoom * strings_.words(),
                       string);
      note_qubits(terms.end(), string);
      values[terms.end()] = 0;
      double& value = values[terms.intern(string)];
      value += results[child];
      if (cut.drops(__builtin_fabs(value))) [[unlikely]]
        cut.with_factors(value, norm(string, strings_.words()));
    }
    cut.add_to(sink_.tally);
    terms_ = terms;
  }

  const Stage& stage_;
  Sink& sink_;
  CenteredSpace& space_;
  Strings<K> strings_;
  Scratch<K> scratch_;
  StringTable<Simd, K> terms_;
  StringTable<Simd, K> rests_;
  /// The terms that `values` and `occupied` have room for.
  std::size_t capacity_ = 0;
  /// Of the step under way.
  StringNorm norm_;
  /// How often a gate has left a term dead since the table was last cleared of them.
  std::size_t wasted_ = 0;
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace paulium::engine

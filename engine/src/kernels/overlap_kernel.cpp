#include "kernels/overlap_kernel.hpp"

#include <algorithm>

#include "kernels/grouping.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// The terms of one sum in one coset.
class TaggedTerms {
 public:
  struct Entry {
    /// A hash of the parities that are settled.
    Word tag;
    /// Of its string.
    std::size_t at;
    Complex value;
  };

  explicit TaggedTerms(std::size_t words) : words_(words) {}

  const Word* string(const Entry& entry) const { return &strings_[entry.at]; }

  void clear() {
    entries.clear();
    strings_.clear();
  }

  /// Returns its string, to be changed at once.
  Word* add(Word tag, const Word* string, Complex value) {
    entries.push_back({tag, strings_.size(), value});
    strings_.insert(strings_.end(), string, string + words_);
    return &strings_[entries.back().at];
  }

  void settle(std::span<const Word> masks) {
    const Strings<0> strings(words_);
    for (Entry& entry : entries) {
      for (std::size_t at = 0; at < masks.size(); at += words_)
        entry.tag = mix(entry.tag, 1 + strings.overlap_parity(string(entry), &masks[at]));
    }
  }

  std::strong_ordering compare(const Entry& mine, const TaggedTerms& other,
                               const Entry& theirs) const {
    if (mine.tag != theirs.tag) return mine.tag <=> theirs.tag;
    return std::lexicographical_compare_three_way(
        string(mine), string(mine) + words_, other.string(theirs), other.string(theirs) + words_);
  }

  /// Sorts by tag and string. Equal strings add up in the order in which they came.
  void merge() {
    std::sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) {
      const auto order = compare(a, *this, b);
      return std::is_eq(order) ? a.at < b.at : std::is_lt(order);
    });
    std::size_t kept = 0;
    for (const Entry& entry : entries) {
      if (kept > 0 && std::is_eq(compare(entries[kept - 1], *this, entry))) {
        entries[kept - 1].value += entry.value;
      } else {
        entries[kept++] = entry;
      }
    }
    entries.resize(kept);
  }

  /// Forgets zeros, and the tags that the other lacks. Both are sorted.
  void keep_shared(const TaggedTerms& other) {
    auto theirs = other.entries.begin();
    std::size_t kept = 0;
    for (const Entry& entry : entries) {
      while (theirs != other.entries.end() && theirs->tag < entry.tag) ++theirs;
      if (theirs != other.entries.end() && theirs->tag == entry.tag && entry.value != 0.0)
        entries[kept++] = entry;
    }
    entries.resize(kept);
  }

  std::vector<Entry> entries;

 private:
  std::size_t words_;
  std::vector<Word> strings_;
};

/// Writes the image of a term under one step.
void write_image(const Stage& stage, std::size_t index, const TaggedTerms::Entry& term,
                 const Word* string, TaggedTerms& image) {
  const Strings<0> strings(stage.words);
  const Step& step = stage.steps[index];
  if (step.kind == Operation::Kind::rotation) {
    const Word* const generator = stage.generator(index);
    unsigned phase = 1;
    for (std::size_t w = 0; w < stage.words; ++w) phase += product_phase(generator[w], string[w]);
    const bool commutes = phase % 2 == 1;
    image.add(term.tag, string, commutes ? term.value : step.cos * term.value);
    if (commutes) return;
    Word* const child =
        image.add(term.tag, string, signed_value(step.sin, phase >> 1 & 1) * term.value);
    strings.combine(child, generator, child);
  } else if (step.kind == Operation::Kind::local) {
    const TransferMap& map = stage.transfers[step.map];
    const unsigned from = map.code_of(string);
    for (Word rest = map.images[from]; rest != 0; rest &= rest - 1) {
      const unsigned to = lowest_bit(rest);
      Word* const child = image.add(term.tag, string, map.column(from)[to] * term.value);
      strings.combine(child, &map.strings[(from ^ to) * stage.words], child);
    }
  } else {
    image.add(term.tag, string, strings.factor(stage, step, string) * term.value);
  }
}

}  // namespace

OverlapKernel::OverlapKernel(const Program& program, const Stage& stage)
    : stage_(stage), settled_(stage.steps.size()) {
  EchelonBasis later(stage.words);
  std::vector<Word> move(stage.words);
  for (std::size_t k = stage.steps.size(); k-- > 0;) {
    program[stage.plan.steps[k]].for_each_move([&](const PauliString& string) {
      stage.layout.pack(string, move.data());
      later.reduce(move);
      const auto found =
          std::find_if(move.begin(), move.end(), [](Word bits) { return bits != 0; });
      if (found == move.end()) return;
      // One bit of a string that has been reduced by the later moves, as a linear function.
      const std::size_t word = found - move.begin();
      const Word bit = *found & -*found;
      settled_[k].resize(settled_[k].size() + stage.words);
      Word* const mask = &settled_[k][settled_[k].size() - stage.words];
      mask[word] = bit;
      for_each_bit(later.pivots(), [&](std::size_t w, Word pivot) {
        if ((later.row(64 * w + lowest_bit(pivot))[word] & bit) != 0) mask[w] |= pivot;
      });
      later.insert(move);
    });
  }
}

void OverlapKernel::run(Bucket bucket, Workspace& space, Sink& sink,
                        const std::function<void(Complex)>& add) const {
  const std::size_t words = stage_.words;
  TaggedTerms source(words);
  TaggedTerms target(words);
  TaggedTerms image(words);
  for_each_coset<ScalarLanes, 0>(
      stage_, bucket, space, words + 4, [&](const Word** rows, Index count) {
        source.clear();
        target.clear();
        for (const Word* row : std::span(rows, count)) {
          const Complex first = coefficient(row, {words, Numbers::complex});
          if (first != 0.0) {
            source.add(0, row, first);
          } else {
            target.add(0, row, coefficient(row, {words + 2, Numbers::complex}));
          }
        }
        source.merge();
        target.merge();
        for (std::size_t k = 0; k < stage_.steps.size() && !target.entries.empty(); ++k) {
          image.clear();
          for (const auto& term : source.entries)
            write_image(stage_, k, term, source.string(term), image);
          std::swap(source, image);
          source.settle(settled_[k]);
          target.settle(settled_[k]);
          source.merge();
          if (!settled_[k].empty()) target.merge();
          source.keep_shared(target);
          target.keep_shared(source);
          if (!size_switches.large_term_table.reached_by(source.entries.size())) continue;
          sink.poll();
          require_memory(4 * source.entries.size() *
                         (sizeof(TaggedTerms::Entry) + words * sizeof(Word)));
        }
        auto theirs = target.entries.begin();
        for (const auto& term : source.entries) {
          while (theirs != target.entries.end() &&
                 std::is_gt(source.compare(term, target, *theirs)))
            ++theirs;
          if (theirs != target.entries.end() && std::is_eq(source.compare(term, target, *theirs)))
            add(std::conj(theirs->value) * term.value);
        }
      });
}

}  // namespace paulium::engine

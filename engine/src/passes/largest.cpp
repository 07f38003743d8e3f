#include "passes/largest.hpp"

#include <algorithm>

#include "passes/row_maps.hpp"
#include "paulium/transport/collectives.hpp"

namespace paulium::engine {
namespace {

constexpr unsigned kDigitBits = 11;
constexpr std::size_t kDigits = std::size_t{1} << kDigitBits;
using Histogram = std::vector<std::size_t>;

/// The search for the last key to keep. Its digits that are not yet known are all ones.
class DigitSearch {
 public:
  DigitSearch(const Comm& comm, std::vector<Word>& last, std::size_t count)
      : comm_(comm), last_(last), wanted_(count) {}

  bool done() const { return done_; }
  std::size_t word() const { return word_; }
  std::size_t digit_of(Word key) const { return key >> shift_ & (kDigits - 1); }
  /// Whether the key's word has all the digits that are known.
  bool matches(Word key) const { return ((key ^ last_[word_]) & known_) == 0; }

  /// Fixes the next digit, given the histogram of this rank's keys that match.
  void narrow(Histogram histogram) {
    transport::all_reduce(comm_, histogram, transport::Reduction::sum);
    std::size_t digit = 0;
    while (histogram[digit] < wanted_) wanted_ -= histogram[digit++];
    done_ = histogram[digit] == wanted_;
    const Word field = (kDigits - 1) << shift_;
    last_[word_] = (last_[word_] & ~field) | digit << shift_;
    known_ |= field;
  }

  /// A word's last digit overlaps the one before, which does no harm.
  void advance() {
    if (shift_ > 0) {
      shift_ -= std::min(shift_, kDigitBits);
      return;
    }
    ++word_;
    shift_ = 64 - kDigitBits;
    known_ = 0;
  }

 private:
  const Comm& comm_;
  std::vector<Word>& last_;
  std::size_t wanted_;
  std::size_t word_ = 0;
  unsigned shift_ = 64 - kDigitBits;
  Word known_ = 0;
  bool done_ = false;
};

}  // namespace

Ranking::Ranking(Run& run, const Layout& layout, RowShape shape, std::span<const RowSpan> rows,
                 std::size_t count, By by)
    : shape_(shape), by_(by), keys_(layout), last_(1 + keys_.words(), count > 0 ? ~Word{0} : 0) {
  if (count == 0) return;
  DigitSearch search(run.comm(), last_, count);
  const auto for_each_match = [&](auto visit) {
    run.for_each_block(rows, [&](std::size_t worker, RowSpan span) {
      for_each_row(span, shape, [&](const Word* row) {
        if (search.matches(size_key(row))) visit(worker, row);
      });
    });
  };

  // Two digits of the size, read from the rows themselves, leave few that are still in doubt.
  for (int pass = 0; pass < 2; ++pass, search.advance()) {
    PerWorker<Histogram> parts(run, Histogram(kDigits));
    for_each_match([&](std::size_t worker, const Word* row) {
      ++parts[worker][search.digit_of(size_key(row))];
    });
    Histogram histogram(kDigits);
    parts.for_each([&](const Histogram& part) {
      for (std::size_t digit = 0; digit < kDigits; ++digit) histogram[digit] += part[digit];
    });
    search.narrow(std::move(histogram));
    if (search.done()) return;
  }

  const std::size_t words = last_.size();
  PerWorker<std::vector<Word>> doubtful(run);
  for_each_match([&](std::size_t worker, const Word* row) {
    auto& keys = doubtful[worker];
    keys.resize(keys.size() + words, size_key(row));
    keys_(row, &keys[keys.size() - words + 1]);
  });
  for (; !search.done(); search.advance()) {
    run.poll();
    Histogram histogram(kDigits);
    doubtful.for_each([&](const std::vector<Word>& keys) {
      for (std::size_t at = search.word(); at < keys.size(); at += words) {
        ++histogram[search.digit_of(keys[at])];
      }
    });
    search.narrow(std::move(histogram));
    doubtful.for_each([&](std::vector<Word>& keys) {
      std::size_t kept = 0;
      for (std::size_t at = 0; at < keys.size(); at += words) {
        if (!search.matches(keys[at + search.word()])) continue;
        for (std::size_t w = 0; w < words; ++w) keys[kept++] = keys[at + w];
      }
      keys.resize(kept);
    });
  }
}

bool Ranking::wins_tie(const Word* row) const {
  thread_local std::vector<Word> key;
  key.resize(keys_.words());
  keys_(row, key.data());
  return !std::lexicographical_compare(last_.begin() + 1, last_.end(), key.begin(), key.end());
}

Terms copy_largest(Run& run, const Layout& layout, const Terms& terms, std::size_t count) {
  const RowShape shape = terms.shape;
  const Ranking ranking(run, layout, shape, spans_of(terms.blocks), count, Ranking::By::size);
  return map_rows(run, terms.blocks, shape, shape, [&](const Word* row, Word* to) {
    return ranking.includes(row) && (std::copy_n(row, shape.stride(), to), true);
  });
}

Largest::Largest(Run& run, const Layout& layout, RowShape shape, std::span<const RowSpan> rows,
                 std::size_t count)
    : sizes_(run, layout, shape, rows, count, Ranking::By::size) {
  if (has_tangent(shape.numbers))
    tangents_.emplace(run, layout, shape, rows, count, Ranking::By::tangent);
}

}  // namespace paulium::engine

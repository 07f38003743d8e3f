#include <algorithm>

#include "kernels/strings/strings.hpp"
#include "paulium/engine/algebra.hpp"
#include "sums/canonical_order.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Terms that commute. A newcomer is checked against a summary of them, not against each.
class CommutingGroup {
 public:
  CommutingGroup(std::size_t words, bool qubit_wise)
      : words_(words), qubit_wise_(qubit_wise), summary_(qubit_wise ? words : 0) {}

  bool admits(const Word* row) const {
    for (std::size_t at = 0; at < summary_.size(); at += words_) {
      Word clashes = 0;
      for (std::size_t w = 0; w < words_; ++w) {
        const Word clash = misaligned(row[w], swap_halves(summary_[at + w]));
        clashes = qubit_wise_ ? clashes | clash : clashes ^ clash;
      }
      if (qubit_wise_ ? clashes != 0 : parity(clashes) != 0) return false;
    }
    return true;
  }

  void add(const Word* row) {
    rows.push_back(row);
    if (qubit_wise_) {
      for (std::size_t w = 0; w < words_; ++w) summary_[w] |= row[w];
      return;
    }
    const Strings<0> strings(words_);
    std::vector<Word> rest(row, row + words_);
    std::vector<Word> other(words_);
    for (std::size_t at = 0; at < summary_.size(); at += words_) {
      strings.combine(rest.data(), &summary_[at], other.data());
      if (other < rest) rest.swap(other);
    }
    if (std::any_of(rest.begin(), rest.end(), [](Word word) { return word != 0; })) {
      summary_.insert(summary_.end(), rest.begin(), rest.end());
    }
  }

  std::vector<const Word*> rows;

 private:
  std::size_t words_;
  bool qubit_wise_;
  /// The letter on each qubit, or else a basis of the terms' span.
  std::vector<Word> summary_;
};

/// Gives up, and returns nothing, once it needs more than `most` groups.
std::vector<CommutingGroup> first_fit(Run& run, const std::vector<const Word*>& rows,
                                      std::size_t words, bool qubit_wise, std::size_t most) {
  std::vector<CommutingGroup> groups;
  for (const Word* row : rows) {
    run.poll();
    const auto found = std::find_if(groups.begin(), groups.end(),
                                    [&](const CommutingGroup& group) { return group.admits(row); });
    (found != groups.end() ? *found : groups.emplace_back(words, qubit_wise)).add(row);
    if (groups.size() > most) return {};
  }
  return groups;
}

}  // namespace

std::vector<PauliSum> group_commuting(const PauliSum& op, bool qubit_wise) {
  const PauliSum whole = op.gather();
  const SumData& data = whole.data();
  const RowShape shape = data.terms->shape;
  Run run;
  std::vector<const Word*> rows = sorted_rows(run, data.layout, *data.terms);
  std::stable_sort(rows.begin(), rows.end(), [&](const Word* a, const Word* b) {
    return size_of(a, shape) > size_of(b, shape);
  });
  auto groups = first_fit(run, rows, shape.words, qubit_wise, SIZE_MAX);
  if (!qubit_wise && groups.size() > 1) {
    // The looser rule can put an early term where it shuts out many later ones.
    auto stricter = first_fit(run, rows, shape.words, true, groups.size() - 1);
    if (!stricter.empty()) groups = std::move(stricter);
  }
  std::vector<PauliSum> sums;
  for (const CommutingGroup& group : groups) {
    Terms terms{shape};
    for (const Word* row : group.rows) std::copy_n(row, shape.stride(), terms.add_row());
    sums.push_back(make_sum(run, data.width, data.layout, std::move(terms)));
  }
  return sums;
}

}  // namespace paulium

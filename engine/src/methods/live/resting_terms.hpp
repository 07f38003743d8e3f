#pragma once

#include <optional>
#include <vector>

#include "runtime/run.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

/// The bits of which a string needs one for a program to change it. What the program makes of such
/// strings has one too, so it never meets the others. Nothing if there are no such bits, as under
/// damping, which takes letters away.
std::optional<Support> bits_touched_by(const Program& program);

/// This rank's terms of a live operator, between two runs of gates. A few gates take out only the
/// terms that they can touch. Each block has a summary, the OR of its strings, so most are not
/// read.
class RestingTerms {
 public:
  RestingTerms() = default;
  explicit RestingTerms(RawSum sum) : sum_(std::move(sum)) {}

  const Layout& layout() const { return sum_.layout; }
  const Terms& terms() const { return sum_.terms; }
  RawSum take_all();

  /// Takes out those that have one of these bits.
  RawSum take(Run& run, const Support& bits);
  /// Adds other strings. All ranks must give the same layout.
  void add(Run& run, RawSum more);

 private:
  void summarise(Run& run);
  void keep_half_full(std::size_t number, std::optional<std::size_t>& sparse);
  void forget_empty_blocks();
  Word* summary(std::size_t block) { return &summaries_[block * sum_.terms.shape.words]; }

  RawSum sum_;
  /// For the first so many blocks. One may have bits that its block has lost.
  std::vector<Word> summaries_;
};

}  // namespace paulium::engine

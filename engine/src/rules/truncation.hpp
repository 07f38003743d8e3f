#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "paulium/engine/options.hpp"
#include "rules/rule.hpp"

namespace paulium::engine {

/// What a run may assume of its truncation. Each shortcut asks here first.
struct Shortcuts {
  /// Nothing is dropped, so a stage that is sure not to fit in memory can be refused at once.
  bool drops_nothing = true;
  /// A bound on a term's size bounds what becomes of it.
  bool never_enlarges = true;
  /// That, and a threshold. It allows dropping doomed cosets, and longer stages at small angles.
  bool small_terms_vanish = false;
  /// A term's fate does not depend on which others are there, so those that do not matter to an
  /// expectation value may be skipped.
  bool terms_are_independent = true;
  /// The Cliffords that it cannot see may be held back.
  Sight sight = Sight::nothing;
  /// A run of noise may be applied at once, with no judging in between.
  bool noise_merges = true;
};

/// The rules of one call, and what they have dropped on this rank.
class Truncation {
 public:
  /// Drops nothing but zeros.
  Truncation() = default;
  explicit Truncation(const Options& options);

  const Shortcuts& shortcuts() const { return shortcuts_; }
  /// Between stages, all but this many of the largest terms are dropped.
  std::optional<std::size_t> max_terms() const { return max_terms_; }

  /// Empty if no rule looks at strings.
  StringTests tests_for(const Layout& layout) const;
  /// With the threshold now in force. It refers to the tests.
  Rule rule(const StringTests& tests) const;
  Rule rule_by_size() const { return Rule(threshold_, scale_); }

  double threshold() const { return threshold_; }
  /// Never lowers it. Any thread may call it.
  void raise_threshold(double threshold);
  /// `largest` is the operator's largest coefficient.
  void expect_sizes_up_to(double largest);
  Tally new_tally() const { return {.scale = scale_}; }

  Dropped dropped;

 private:
  std::vector<StringRule> string_rules_;
  RuleTraits traits_{.sight = Sight::nothing, .reads_size = false, .enlarges = false};
  Shortcuts shortcuts_;
  std::optional<std::size_t> max_terms_;
  std::atomic<double> threshold_ = Rule::kLeastThreshold;
  double scale_ = 1;
};

}  // namespace paulium::engine

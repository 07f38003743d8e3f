// A rule that looks at a term's string. To add one, write a file with a function that makes it from
// the options, and list that function in registry.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "rules/string_property.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// The factor for a term: 1 keeps it, 0 drops it, and any other resizes it. The change counts in
/// the error figures. It is asked after each gate, of terms that the threshold has kept, but not
/// always of those that the gate left alone. So it must give 1 for a term that it has just judged.
using Judge = std::function<double(const Word* string, double size)>;

/// What a rule's verdicts depend on. The defaults are safe for any rule, and the slowest.
struct RuleTraits {
  StringProperty reads = StringProperty::letters;
  bool reads_size = true;
  /// Whether a factor may be above 1.
  bool enlarges = true;
};

/// A threshold for each string, its floor: `threshold` over `decay` to the power of its weight, and
/// infinite above `max_weight`. Kernels apply floors on SIMD lanes, which costs less than a judge.
struct FloorSettings {
  Weight weight = Weight::pauli;
  std::size_t max_weight = SIZE_MAX;
  double threshold = 0;
  double decay = 1;
  /// If set, the terms under their floor are sampled.
  std::optional<Word> seed{};
};

struct StringRule {
  RuleTraits traits{};
  /// For rows in this layout.
  std::function<Judge(const Layout&)> judge_for{};
  /// One rule of a call at most may set them.
  std::optional<FloorSettings> floors{};
};

}  // namespace paulium::engine

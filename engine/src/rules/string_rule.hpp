// A rule that looks at a term's string. To add one, write a file with a function that makes it from
// the options, and list that function in registry.cpp.
#pragma once

#include <cstdint>
#include <functional>

#include "storage/layout.hpp"

namespace paulium::engine {

/// The factor for a term: 1 keeps it, 0 drops it, and any other resizes it. The change counts in
/// the error figures. It is asked after each gate, of terms that the threshold has kept, but not
/// always of those that the gate left alone. So it must give 1 for a term that it has just judged.
using Judge = std::function<double(const Word* string, double size)>;

/// What of a string a rule can tell.
enum class Sight : std::uint8_t {
  nothing,
  /// Which qubits have a letter other than I. No unitary gate on one qubit changes that.
  support,
  letters,
};

/// What a rule's verdicts depend on. The defaults are safe for any rule, and the slowest.
struct RuleTraits {
  Sight sight = Sight::letters;
  bool reads_size = true;
  /// Whether a factor may be above 1.
  bool enlarges = true;
};

struct StringRule {
  RuleTraits traits{};
  /// For rows in this layout. A rule that only limits the weight has none.
  std::function<Judge(const Layout&)> judge_for{};
  /// Heavier strings are dropped. Kernels inline this test, which costs less than a call.
  std::size_t max_weight = SIZE_MAX;
};

/// All the string rules of a call, for rows of one layout.
struct StringTests {
  bool empty() const { return !judge && max_weight == SIZE_MAX; }

  std::size_t words = 0;
  std::size_t max_weight = SIZE_MAX;
  Judge judge{};
};

}  // namespace paulium::engine

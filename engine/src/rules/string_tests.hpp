#pragma once

#include <cstddef>
#include <vector>

#include "rules/sampler.hpp"
#include "rules/string_rule.hpp"
#include "rules/weigher.hpp"

namespace paulium::engine {

/// All the string rules of a call, for rows of one layout.
class StringTests {
 public:
  StringTests() = default;
  /// For terms that are stored multiplied by `unit`.
  StringTests(const FloorSettings& floors, Judge all, const Layout& layout, double unit);

  bool empty() const { return !judge && !weighs && !samples; }

  /// It is above 0.
  PAULIUM_INLINE double floor_at(std::size_t weight) const {
    return weight < floors_.size() ? floors_.data()[weight] : compute_floor(weight);
  }
  PAULIUM_INLINE double floor_of(const Word* string, std::size_t words) const {
    if (!weighs) return *floors_.data();
    return floor_at(weigher.is_direct()
                        ? weigher.count(words, [&](std::size_t w) { return string[w]; })
                        : weigher(string));
  }
  /// The same with room for one string, which is faster for Majorana weights.
  PAULIUM_INLINE double floor_of(const Word* string, std::size_t words, Word* image) const {
    if (!weighs || weigher.is_direct() || !weigher.has_images()) return floor_of(string, words);
    weigher.image(string, words, image);
    return floor_at(weigher.count(words, [&](std::size_t w) { return image[w]; }));
  }

  /// A string's floor, times this, is at most that of one which is lighter by up to `change`.
  PAULIUM_INLINE double least_share(std::size_t change) const {
    return change < shares_.size() ? shares_.data()[change] : 0;
  }

  /// Whether floors differ from string to string.
  bool weighs = false;
  bool samples = false;
  Weigher weigher;
  Sampler sampler;
  Judge judge;

 private:
  double compute_floor(std::size_t weight) const;

  FloorSettings settings_;
  std::vector<double> floors_;
  std::vector<double> shares_;
};

}  // namespace paulium::engine

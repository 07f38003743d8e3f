// What a stage does to one term by itself. The arithmetic and the rule are the engine's own.
#pragma once

#include "device/thrust/rows.hpp"
#include "kernels/rows/row_maps.hpp"

namespace paulium::engine::device {

using RealArithmetic = TermArithmetic<Numbers::real>;

/// `Words` is a `String`, or a `Product` for a child that has no row yet.
template <class Words>
class Term {
 public:
  PAULIUM_PORTABLE Term(const StageView& stage, Words string, double coefficient,
                        Cut<Numbers::real>& cut)
      : value(coefficient), stage_(stage), strings_(stage.words), string_(string), cut_(cut) {}

  /// Returns whether the term lives. If not, its value is 0.
  PAULIUM_PORTABLE bool apply_rule() {
    return cut_(&value) != 0 && (stage_.floors.empty() || cut_(&value, floor()) != 0);
  }

  /// For each of 64 steps, whether it is a rotation that acts on the term.
  PAULIUM_PORTABLE Word rotations_in(std::size_t part) const {
    Word bits = 0;
    strings_.for_each_hit(stage_.syndromes, string_, [&](const Word* row) { bits ^= row[part]; });
    return bits;
  }

  /// Takes a living term through the steps from `first`, up to the next rotation that acts on it.
  /// Returns that, or the number of steps if there is none or the term dies.
  PAULIUM_PORTABLE StepIndex advance(unsigned first) {
    unsigned due = stage_.steps;
    for (unsigned part = first / 64; 64 * part < due; ++part) {
      const Word bits = rotations_in(part) & from_bit(first, part);
      if (bits != 0) due = 64 * part + lowest_bit(bits);
    }
    if (!stage_.noise.channels.empty()) apply_noise(stage_.noise, first, due);
    // Its partner there is skipped or kept with it, because that step moves no qubit of the mask.
    if (!stage_.frozen.empty() &&
        strings_.is_misaligned(string_, &stage_.frozen[due * stage_.words]))
      value = 0;
    return value != 0 ? static_cast<StepIndex>(due) : stage_.steps;
  }

  /// `scratch` has room for one string.
  PAULIUM_PORTABLE void run_tail(String scratch) {
    for (std::size_t k = 0; k < stage_.tail.size() && value != 0; ++k) {
      const TailView& part = stage_.tail[k];
      if (!part.clifford.mask.empty()) {
        apply_clifford(part.clifford, scratch);
      } else if (!part.damping.empty()) {
        scale(part.damping[weight_of(string_, stage_.words)]);
      } else {
        apply_noise(part.noise, 0, part.noise.channels.size());
      }
    }
  }

  double value;

 private:
  /// Of 64 steps, those from `first` on.
  PAULIUM_PORTABLE static Word from_bit(unsigned first, unsigned part) {
    return part == first / 64 ? ~Word{0} << first % 64 : ~Word{0};
  }

  PAULIUM_PORTABLE double floor() const {
    return stage_.floors[stage_.weights.weigh(string_, stage_.words, [&](std::size_t w) {
      Word word = 0;
      stage_.weights.image(string_, stage_.words, &word, w, 1);
      return word;
    })];
  }

  PAULIUM_PORTABLE void scale(double factor) {
    RealArithmetic::apply_noise(&value, factor);
    apply_rule();
  }

  PAULIUM_PORTABLE void apply_noise(const NoiseView& noise, unsigned first, unsigned end) {
    for (unsigned part = first / 64; 64 * part < end; ++part) {
      Word bits = 0;
      strings_.for_each_hit(noise.readers, string_, [&](const Word* row) { bits |= row[part]; });
      for (bits &= from_bit(first, part); bits != 0 && value != 0; bits &= bits - 1) {
        const unsigned number = 64 * part + lowest_bit(bits);
        if (number >= end) return;
        const NoiseView::Channel channel = noise.channels[number];
        unsigned syndrome = 0;
        for (const NoiseMap::Part& probe : channel.parts)
          syndrome ^= probe.syndrome_of(string_[probe.word]);
        scale(channel.factors[syndrome]);
      }
    }
  }

  PAULIUM_PORTABLE void apply_clifford(const BitRows<View>& images, String image) {
    Word phase = strings_.y_count(string_) + image_by_bits(images, strings_, string_, image);
    phase -= strings_.y_count(image);
    for (std::size_t w = 0; w < stage_.words; ++w) string_[w] = image[w];
    value = signed_value(value, phase >> 1 & 1);
    apply_rule();
  }

  const StageView& stage_;
  Strings<0> strings_;
  Words string_;
  Cut<Numbers::real>& cut_;
};

}  // namespace paulium::engine::device

#include "methods/solvers/continuous/links.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "kernels/strings/strings.hpp"
#include "methods/solvers/continuous/string_set.hpp"

namespace paulium::engine {
namespace {

/// Adds up the actions that differ only in their coefficients. Those of jumps often cancel.
std::vector<Action> merged(std::span<const Action> actions) {
  std::vector<Action> distinct;
  std::unordered_multimap<std::size_t, std::size_t> places;
  for (const Action& action : actions) {
    const auto [first, last] = places.equal_range(action.factor.hash());
    const auto same = std::find_if(first, last, [&](const auto& entry) {
      const Action& other = distinct[entry.second];
      return other.factor == action.factor && other.trigger == action.trigger &&
             other.inverted == action.inverted;
    });
    if (same != last) {
      distinct[same->second].coefficient += action.coefficient;
    } else {
      places.emplace(action.factor.hash(), distinct.size());
      distinct.push_back(action);
    }
  }
  std::erase_if(distinct, [](const Action& action) { return action.coefficient == 0.0; });
  std::ranges::stable_sort(distinct, std::greater(),
                           [](const Action& action) { return std::abs(action.coefficient); });
  return distinct;
}

}  // namespace

Links::Links(const Superoperator& generator, Orbits* orbits)
    : actions_(merged(generator.actions)), orbits_(orbits) {
  // Through such a link a string takes from an image that has a letter anywhere else.
  const bool takes_from_afar =
      orbits != nullptr && std::ranges::any_of(actions_, [](const Action& action) {
        return !action.trigger.commutes(action.factor);
      });
  for (Qubit qubit = 0; takes_from_afar && qubit < orbits->symmetry().qubits(); ++qubit)
    covered_.insert(qubit);
  tabulate();
}

std::vector<const Action*> Links::actions_on(const std::set<Qubit>& qubits) const {
  std::vector<const Action*> found;
  for (const Action& action : actions_) {
    bool acts = action.inverted;
    action.trigger.for_each_letter(
        [&](Qubit qubit, Letter /*letter*/) { acts |= qubits.contains(qubit); });
    if (acts) found.push_back(&action);
  }
  return found;
}

std::set<Qubit> Links::with_neighbours(std::set<Qubit> qubits) const {
  for (const Action* action : actions_on(qubits))
    action->factor.for_each_letter([&](Qubit qubit, Letter /*letter*/) { qubits.insert(qubit); });
  return qubits;
}

void Links::cover(const PauliString& support) {
  const std::size_t had = covered_.size();
  support.for_each_letter([&](Qubit qubit, Letter /*letter*/) { covered_.insert(qubit); });
  if (covered_.size() == had && (orbits_ == nullptr || orbits_->layout() == layout_)) return;
  // More qubits cost nothing until the rows get longer.
  for (std::set<Qubit> wider = with_neighbours(covered_); wider.size() > covered_.size();) {
    std::set<Qubit> widest = with_neighbours(wider);
    if (words_for(widest.size()) > words_for(wider.size())) break;
    covered_ = std::exchange(wider, std::move(widest));
  }
  tabulate();
}

void Links::tabulate() {
  const std::set<Qubit> qubits = with_neighbours(covered_);
  if (orbits_ != nullptr) orbits_->include(std::vector(qubits.begin(), qubits.end()));
  layout_ = orbits_ != nullptr ? orbits_->layout()
                               : Layout::canonical_for({qubits.begin(), qubits.end()});
  const std::size_t words = layout_.words();
  outside_.assign(words, ~Word{0});
  for (const Qubit qubit : covered_) {
    const Slot slot = layout_.slot(qubit).value_or(0);
    outside_[slot / kQubitsPerWord] &= ~letter_bits(Letter::Y, slot);
  }
  const std::vector<const Action*> actions = actions_on(covered_);
  std::vector<Word> triggers(actions.size() * words);
  factors_.assign(triggers.size(), 0);
  inverted_ = one_way_ = std::vector<Word>((actions.size() + 63) / 64);
  links_.clear();
  letters_.clear();
  starts_ = {0};
  for (const Action* action : actions) {
    const std::size_t k = links_.size();
    const auto& [factor, c, trigger, inverted] = *action;
    links_.push_back({std::abs(c),
                      {c.real(), -c.imag(), -c.real(), c.imag()},
                      !inverted && trigger == factor && c.real() == 0,
                      !trigger.commutes(factor)});
    inverted_[k / 64] |= static_cast<Word>(inverted) << k % 64;
    one_way_[k / 64] |= static_cast<Word>(links_[k].one_way) << k % 64;
    layout_.pack(factor, &factors_[k * words]);
    // No string has a letter on a qubit that lacks a slot.
    trigger.for_each_letter([&](Qubit qubit, Letter letter) {
      if (const auto slot = layout_.slot(qubit))
        triggers[k * words + *slot / kQubitsPerWord] |= letter_bits(letter, *slot);
    });
    factor.for_each_letter([&](Qubit qubit, Letter letter) {
      FactorLetter& added =
          letters_.emplace_back(FactorLetter{layout_.slot(qubit).value_or(0), {}});
      for (unsigned own = 0; own < 4; ++own)
        added.phases[own] =
            product_phase(letter_bits(static_cast<Letter>(own), 0), letter_bits(letter, 0)) % 4;
    });
    starts_.push_back(letters_.size());
  }
  syndromes_ = syndrome_table(triggers, words);
  offsets_.resize(64 * words);
  for (std::size_t bit = 0; bit < offsets_.size(); ++bit)
    offsets_[bit] = syndromes_.offset(bit / 64, Word{1} << bit % 64);
}

bool Links::lies_outside(const Word* string) const {
  Word bits = 0;
  for (std::size_t w = 0; w < outside_.size(); ++w) bits |= string[w] & outside_[w];
  return bits != 0;
}

void Links::list(std::span<const Word> strings, Neighbours& found, const Filter* filter) const {
  with_few_words(layout_.words(), [&]<unsigned K>() { list_by<K>(strings, found, filter); });
  if (orbits_ == nullptr) return;
  const std::size_t words = layout_.words();
  Word* const listed = found.strings.data();
  ChosenImage* const images = found.images.reserve(found.count);
  orbits_->choose({listed, found.count, words, 0, listed, images});
  if (!orbits_->has_momentum()) return;
  std::size_t kept = 0;
  for (std::size_t k = 0; k < found.count; ++k) {
    if (images[k].vanishes) continue;
    found.entries.data()[kept] = found.entries.data()[k];
    std::memmove(listed + kept * words, listed + k * words, words * sizeof(Word));
    images[kept++] = images[k];
  }
  found.count = kept;
}

template <unsigned K>
void Links::list_by(std::span<const Word> strings, Neighbours& found, const Filter* filter) const {
  const Strings<K> shape(layout_.words());
  const std::size_t words = shape.words();
  const std::size_t mask_words = inverted_.size();
  std::vector<Word> giving(mask_words);
  std::size_t count = 0;
  for (std::uint32_t row = 0; row * words < strings.size() && !links_.empty(); ++row) {
    const double least_rate =
        filter != nullptr ? filter->floor / filter->sizes[row] / filter->length : 0;
    if (links_[0].rate < least_rate) continue;
    const Word* const string = &strings[row * words];
    std::ranges::copy(inverted_, giving.begin());
    for (std::size_t w = 0; w < words; ++w) {
      for (Word rest = string[w] & syndromes_.mask[w]; rest != 0; rest &= rest - 1) {
        const Word* const hit = &syndromes_.rows[offsets_[64 * w + lowest_bit(rest)]];
        for (std::size_t m = 0; m < mask_words; ++m) giving[m] ^= hit[m];
      }
    }
    Neighbours::Entry* const entries = found.entries.reserve(count + links_.size(), count);
    Word* const to = found.strings.reserve((count + links_.size()) * words, count * words);
    for (std::size_t m = 0; m < mask_words; ++m) {
      const Word gives = giving[m];
      for (Word rest = gives | (filter == nullptr ? one_way_[m] : 0); rest != 0; rest &= rest - 1) {
        const auto link = static_cast<std::uint32_t>(64 * m + lowest_bit(rest));
        if (filter != nullptr && links_[link].rate < least_rate) break;
        entries[count] = {row, link, static_cast<std::uint32_t>(gives >> link % 64 & 1)};
        shape.combine(string, &factors_[link * words], to + count++ * words);
      }
    }
  }
  found.count = count;
}

}  // namespace paulium::engine

#include "symmetry/image_tables.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "paulium/algebra/interrupt.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// A step away from home costs this. The noise, of up to twice as much, makes ties rare.
constexpr Word kCostOfStep = 48;
constexpr std::uint32_t kFurthestStep = 256;
/// Up to 2 MB. Several such tables are kept, and terms are cut to make room for them.
constexpr std::size_t kWordsOfSmallTable = 12;

/// Each orbit of qubits has tables of its own, so anchors do not suit an open lattice.
bool is_tried_whole(const SymmetryInUse& symmetry) {
  constexpr std::size_t kOpenLattices = 48;
  constexpr std::size_t kFewOrbits = 4;
  const std::set<Qubit> orbits(symmetry.orbit_of.begin(), symmetry.orbit_of.end());
  return (symmetry.order <= kOpenLattices && orbits.size() > kFewOrbits) ||
         !method_switches.anchored_order.reached_by(symmetry.order);
}

/// The place of a slot's X bit in a row, or of its Z bit.
std::uint32_t bit_of(Slot slot, unsigned half) {
  return slot + kQubitsPerWord * (slot / kQubitsPerWord + half);
}

/// A layer's labels may have letters on these too.
void include_reach(Layout& layout, const Layer& layer) {
  for (const Qubit qubit : std::vector(layout.qubits().begin(), layout.qubits().end())) {
    if (qubit == Layout::kFree || layer.sites[qubit].role == Layer::Role::coupled) continue;
    for (const Qubit other : layer.sites[qubit].others) layout.include(other);
  }
}

ImageLabels labels_of(const Layer& layer, const Layout& layout) {
  const std::size_t words = layout.words();
  const std::vector<Word> none(words);
  ImageLabels labels{none, none, none, none, {}, {}};
  const auto flip = [&](std::span<const Qubit> qubits, Word* mask) {
    for (const Qubit qubit : qubits) {
      if (const auto slot = layout.slot(qubit))
        mask[*slot / kQubitsPerWord] ^= letter_bits(Letter::X, *slot);
    }
  };
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    const Qubit& qubit = layout.qubits()[slot];
    if (qubit == Layout::kFree) continue;
    const auto& [role, axis, others, marks] = layer.sites[qubit];
    const std::size_t word = slot / kQubitsPerWord;
    if (role == Layer::Role::axis || role == Layer::Role::coupled)
      labels.axes[word] |= letter_bits(axis, slot);
    if (role == Layer::Role::coupled) flip({&qubit, 1}, labels.coupled.data());
    if (role == Layer::Role::block) flip({&qubit, 1}, labels.blocks.data());
    if (role == Layer::Role::tangled) {
      flip({&qubit, 1}, labels.tangled.data());
      labels.marks.resize(64 * words * words);
      for (unsigned half = 0; half < 2; ++half)
        flip(marks[half], &labels.marks[bit_of(slot, half) * words]);
    } else if (!others.empty()) {
      labels.partners.resize(layout.qubits().size() * words);
      flip(others, &labels.partners[slot * words]);
    }
  }
  return labels;
}

}  // namespace

ImageTables::ImageTables(const SymmetryInUse& symmetry, Qubit home, const MemoryBudget& memory)
    : symmetry_(symmetry),
      memory_(memory),
      is_small_(is_tried_whole(symmetry)),
      distances_(symmetry.couplings.distances_from(home)),
      nearest_(symmetry.qubits()),
      orbit_sizes_(symmetry.qubits()) {
  std::iota(nearest_.begin(), nearest_.end(), 0);
  std::ranges::stable_sort(nearest_, {}, [&](Qubit qubit) { return distances_[qubit]; });
  for (const Qubit lowest : symmetry.orbit_of) ++orbit_sizes_[lowest];
  std::size_t most_lanes = is_small_ ? symmetry.order : 1;
  for (const std::uint32_t size : orbit_sizes_) {
    if (size > 1) most_lanes = std::max(most_lanes, symmetry.order / size);
  }
  lanes_.lanes = most_lanes <= 8 ? 8 : (most_lanes + 31) / 32 * 32;
  lanes_.has_choices = most_lanes > 1;
  lanes_.full_turn = static_cast<std::uint32_t>(symmetry.group.full_turn());
  for (std::size_t image = 0; image < 2 * symmetry.qubits(); ++image)
    lanes_.keys.push_back(mix(mix(mix(1, image + 2), 0), 0));
  // Entry 0 has an image of its own, whose key and cost are 0.
  lanes_.images.assign(lanes_.lanes, lanes_.keys.size());
  lanes_.keys.push_back(0);
  lanes_.costs.resize(lanes_.lanes);
  scores_.resize(1);

  std::vector<Permutation> elements;
  PermutationGroup(is_small_ ? symmetry.generators : std::span<const Permutation>(),
                   symmetry.qubits())
      .for_each_element([&](const Permutation& element) { elements.push_back(element); });
  unanchored_ = lanes_of(std::move(elements));
}

ImageTables::Lanes ImageTables::lanes_of(std::vector<Permutation> elements) {
  const auto first_turn = static_cast<std::uint32_t>(lanes_.turns.size());
  for (const Permutation& element : elements)
    lanes_.turns.push_back(static_cast<std::uint32_t>(symmetry_.group.turn(element[0])));
  return {std::move(elements), first_turn, std::vector<std::uint32_t>(symmetry_.qubits())};
}

ImageTables::Root& ImageTables::root_of(Qubit qubit) {
  if (const auto known = roots_.find(orbit_of(qubit)); known != roots_.end()) return known->second;
  const Qubit root =
      *std::ranges::find(nearest_, orbit_of(qubit), [&](Qubit other) { return orbit_of(other); });
  PermutationGroup group(symmetry_.generators, symmetry_.qubits(), root);
  std::vector<Permutation> fixers;
  group.for_each_fixing_root([&](const Permutation& element) { fixers.push_back(element); });
  return roots_.emplace(orbit_of(qubit), Root{std::move(group), lanes_of(std::move(fixers))})
      .first->second;
}

Cost ImageTables::cost_of(std::uint32_t image) const {
  const Word noise = (lanes_.keys[image] >> 32) * 2 * kCostOfStep >> 32;
  return kCostOfStep * std::min(distances_[image / 2], kFurthestStep) + noise;
}

std::uint32_t ImageTables::entry_of(Lanes& lanes, Qubit qubit) {
  std::uint32_t& entry = lanes.entries[qubit];
  if (entry != 0) return entry;
  entry = static_cast<std::uint32_t>(lanes_.images.size());
  const auto rank = [&](std::uint32_t image) { return std::pair(distances_[image / 2], image); };
  for (std::uint32_t half = 0; half < 2; ++half) {
    for (std::size_t lane = 0; lane < lanes_.lanes; ++lane) {
      const std::uint32_t image =
          2 * lanes.elements[lane < lanes.elements.size() ? lane : 0][qubit] + half;
      lanes_.images.push_back(image);
      lanes_.costs.push_back(cost_of(image));
      lanes_.bits.push_back(bits_[image]);
    }
    scores_.push_back(
        cost_of(std::ranges::min(std::span(lanes_.images).last(lanes_.lanes), {}, rank)));
  }
  return entry;
}

void ImageTables::write_to(const Layout& layout) {
  lanes_.words = layout.words();
  bits_.assign(2 * symmetry_.qubits(), static_cast<std::uint32_t>(64 * layout.words()));
  bits_.push_back(bits_[0] + 64);
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    const std::size_t qubit = layout.qubits()[slot];
    for (unsigned half = 0; half < 2 && qubit != Layout::kFree; ++half)
      bits_[2 * qubit + half] = bit_of(slot, half);
  }
  lanes_.bits.clear();
  for (const std::uint32_t image : lanes_.images) lanes_.bits.push_back(bits_[image]);
}

void ImageTables::set_entries(ImageTable& table, std::size_t anchor, Slot slot,
                              std::uint32_t entry) const {
  for (unsigned half = 0; half < 2; ++half, entry += lanes_.lanes) {
    table.entries[(is_small_ ? 0 : anchor) * table.bits() + bit_of(slot, half)] = entry;
    if (anchor < table.slots())
      table.scores[bit_of(slot, half) * table.slots() + anchor] = scores_[entry / lanes_.lanes];
  }
}

void ImageTables::update(Made& made, std::span<const Qubit> qubits) {
  ImageTable& table = made.table;
  const std::size_t slots = qubits.size();
  std::vector<Slot> changed;
  for (Slot slot = 0; slot < slots; ++slot) {
    if (qubits[slot] == Layout::kFree || qubits[slot] == made.qubits[slot]) continue;
    changed.push_back(slot);
    made.qubits[slot] = qubits[slot];
    set_entries(table, slots, slot, entry_of(unanchored_, qubits[slot]));
  }
  std::vector<Slot> known;
  for (Slot slot = 0; slot < slots; ++slot) {
    if (made.qubits[slot] != Layout::kFree) known.push_back(slot);
  }
  table.movable.assign(table.words, 0);
  for (const Slot anchor : known) {
    const Qubit from = made.qubits[anchor];
    if (!can_anchor(from)) continue;
    table.movable[anchor / kQubitsPerWord] |= letter_bits(Letter::X, anchor);
    InterruptHook::poll();
    auto& [group, fixers] = root_of(from);
    table.anchors[anchor] = {
        static_cast<std::uint32_t>(fixers.elements.size()), orbit_of(from),
        static_cast<std::uint32_t>(symmetry_.group.turn(group.towards_root(from, 0))),
        fixers.first_turn, from == group.orbit()[0]};
    for (const Slot slot : std::ranges::binary_search(changed, anchor) ? known : changed) {
      set_entries(table, anchor, slot,
                  entry_of(fixers, group.towards_root(from, made.qubits[slot])));
    }
  }
}

const ImageTable& ImageTables::reading(Layout source, const Layer* layer) {
  if (layer != nullptr) include_reach(source, *layer);
  const std::size_t slots = source.qubits().size();
  std::erase_if(made_, [&](const auto& entry) {
    const std::size_t words = entry.first;
    return 4 * words < 3 * source.words() || 3 * words > 4 * source.words() + 3 ||
           (words > kWordsOfSmallTable && words != source.words());
  });
  Made& made = made_[source.words()];
  ImageTable& table = made.table;
  if (made.qubits.empty()) {
    const std::size_t anchors = is_small_ ? 0 : slots;
    if (source.words() > kWordsOfSmallTable) {
      memory_.require_room("the symmetry's table for " + std::to_string(slots) + " qubits",
                           2 * anchors * slots * (sizeof(std::uint32_t) + sizeof(Cost)));
    }
    table.group = &lanes_;
    table.words = source.words();
    table.anchors.resize(slots + 1);
    table.anchors.back() = {static_cast<std::uint32_t>(unanchored_.elements.size())};
    table.entries.resize((anchors + 1) * table.bits());
    table.scores.resize(table.bits() * anchors);
    made.qubits.assign(slots, Layout::kFree);
  }
  update(made, source.qubits());
  table.labels = layer != nullptr ? labels_of(*layer, source) : ImageLabels();
  return table;
}

std::pair<PauliString, std::size_t> ImageTables::brought_near(const PauliString& string) {
  const std::vector<Qubit> qubits = string.support();
  const auto from = std::ranges::find_if(qubits, [&](Qubit qubit) { return can_anchor(qubit); });
  if (from == qubits.end()) return {string, 0};
  const PermutationGroup& group = root_of(*from).group;
  PauliString image;
  for (const Qubit qubit : qubits) image.set(group.towards_root(*from, qubit), string[qubit]);
  return {image, symmetry_.group.turn(group.towards_root(*from, 0))};
}

}  // namespace paulium::engine

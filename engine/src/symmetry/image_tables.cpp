#include "symmetry/image_tables.hpp"

#include <algorithm>
#include <numeric>

#include "paulium/algebra/interrupt.hpp"
#include "storage/memory.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// A step away from home costs this. The noise, of up to twice as much, makes ties rare.
constexpr Word kCostOfStep = 48;
constexpr std::uint32_t kFurthestStep = 256;

/// A layer's labels may have letters on these too.
void include_reach(Layout& layout, const Layer& layer) {
  for (const Qubit qubit : std::vector(layout.qubits().begin(), layout.qubits().end())) {
    if (qubit == Layout::kFree || layer.sites[qubit].role == Layer::Role::axis) continue;
    for (const Qubit other : layer.sites[qubit].others) layout.include(other);
  }
}

ImageLabels labels_of(const Layer& layer, const Layout& layout) {
  const std::size_t words = layout.words();
  const std::vector<Word> none(words);
  ImageLabels labels{none, none, none, {}, {}};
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
    if (role == Layer::Role::axis) labels.axes[word] |= letter_bits(axis, slot);
    if (role == Layer::Role::block) flip({&qubit, 1}, labels.blocks.data());
    if (role == Layer::Role::tangled) {
      flip({&qubit, 1}, labels.tangled.data());
      labels.marks.resize(64 * words * words);
      for (std::size_t half = 0; half < 2; ++half)
        flip(marks[half], &labels.marks[(32 * (word + half) + slot) * words]);
    } else if (!others.empty()) {
      labels.reach.resize(layout.qubits().size() * words);
      flip(others, &labels.reach[slot * words]);
    }
  }
  return labels;
}

}  // namespace

ImageTables::ImageTables(const SymmetryInUse& symmetry, Qubit home)
    : symmetry_(symmetry),
      is_small_(!method_switches.anchored_order.reached_by(symmetry.order)),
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
  lanes_.full_turn = static_cast<std::uint32_t>(symmetry.group.full_turn());
  lanes_.keys.resize(4 * symmetry.qubits());
  for (std::size_t k = 0; k < lanes_.keys.size(); ++k)
    lanes_.keys[k] = k % 4 == 0 ? 0 : mix(mix(mix(1, k), 0), 0);

  std::vector<Permutation> elements;
  PermutationGroup(is_small_ ? symmetry.generators : std::span<const Permutation>(),
                   symmetry.qubits())
      .for_each_element([&](const Permutation& element) { elements.push_back(element); });
  unanchored_ = lanes_of(std::move(elements));
  // Entry 0 is for free slots.
  lanes_.costs.resize(4 * lanes_.lanes);
  lanes_.qubits.resize(lanes_.lanes);
  lanes_.slots.resize(lanes_.lanes);
  nearest_lanes_.resize(1);
}

ImageTables::Lanes ImageTables::lanes_of(std::vector<Permutation> elements) {
  const auto first_turn = static_cast<std::uint32_t>(lanes_.turns.size());
  for (const Permutation& element : elements)
    lanes_.turns.push_back(static_cast<std::uint32_t>(symmetry_.group.turn(element[0])));
  return {std::move(elements), first_turn, std::vector<std::uint32_t>(symmetry_.qubits())};
}

ImageTables::Root& ImageTables::root_of(Qubit qubit) {
  if (const auto known = roots_.find(orbit_of(qubit)); known != roots_.end()) return known->second;
  const Qubit root = *std::ranges::find(nearest_, orbit_of(qubit),
                                        [&](Qubit other) { return orbit_of(other); });
  PermutationGroup group(symmetry_.generators, symmetry_.qubits(), root);
  std::vector<Permutation> fixers;
  group.for_each_fixing_root([&](const Permutation& element) { fixers.push_back(element); });
  return roots_.emplace(orbit_of(qubit), Root{std::move(group), lanes_of(std::move(fixers))})
      .first->second;
}

Cost ImageTables::cost_of(Qubit qubit, unsigned letter) const {
  const Word noise = (lanes_.keys[4 * std::size_t{qubit} + letter] >> 32) * 2 * kCostOfStep >> 32;
  return letter == 0 ? 0 : kCostOfStep * std::min(distances_[qubit], kFurthestStep) + noise;
}

std::uint32_t ImageTables::entry_of(Lanes& lanes, Qubit qubit) {
  std::uint32_t& entry = lanes.entries[qubit];
  if (entry != 0) return entry;
  entry = static_cast<std::uint32_t>(nearest_lanes_.size());
  for (std::size_t lane = 0; lane < lanes_.lanes; ++lane) {
    const Qubit image = lanes.elements[lane < lanes.elements.size() ? lane : 0][qubit];
    lanes_.qubits.push_back(image);
    lanes_.slots.push_back(slots_[image]);
  }
  const std::span images = std::span(lanes_.qubits).last(lanes_.lanes);
  for (unsigned letter = 0; letter < 4; ++letter) {
    for (const Qubit image : images) lanes_.costs.push_back(cost_of(image, letter));
  }
  const auto rank = [&](Qubit image) { return std::pair(distances_[image], image); };
  nearest_lanes_.push_back(std::ranges::min_element(images, {}, rank) - images.begin());
  return entry;
}

void ImageTables::write_to(const Layout& layout) {
  lanes_.words = layout.words();
  slots_.assign(symmetry_.qubits(), static_cast<std::uint32_t>(layout.qubits().size()));
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    if (layout.qubits()[slot] != Layout::kFree) slots_[layout.qubits()[slot]] = slot;
  }
  std::ranges::transform(lanes_.qubits, lanes_.slots.begin(),
                         [&](Qubit qubit) { return slots_[qubit]; });
}

void ImageTables::update(Made& made, std::span<const Qubit> qubits) {
  ImageTable& table = made.table;
  const std::size_t slots = qubits.size();
  std::vector<Slot> changed;
  for (Slot slot = 0; slot < slots; ++slot) {
    if (qubits[slot] == Layout::kFree || qubits[slot] == made.qubits[slot]) continue;
    changed.push_back(slot);
    made.qubits[slot] = qubits[slot];
    table.entries[table.entries.size() - slots + slot] = entry_of(unanchored_, qubits[slot]);
  }
  std::vector<Slot> known;
  for (Slot slot = 0; slot < slots; ++slot) {
    if (made.qubits[slot] != Layout::kFree) known.push_back(slot);
  }
  for (const Slot anchor : known) {
    const Qubit from = made.qubits[anchor];
    table.anchors[anchor] = {};
    if (!can_anchor(from)) continue;
    InterruptHook::poll();
    auto& [group, fixers] = root_of(from);
    table.anchors[anchor] = {
        static_cast<std::uint32_t>(fixers.elements.size()),
        static_cast<std::uint32_t>(symmetry_.group.turn(group.towards_root(from, 0))),
        fixers.first_turn};
    for (const Slot slot : std::ranges::binary_search(changed, anchor) ? known : changed) {
      const std::size_t entry = table.entries[anchor * slots + slot] =
          entry_of(fixers, group.towards_root(from, made.qubits[slot]));
      for (std::size_t letter = 1; letter < 4; ++letter) {
        table.scores[(4 * std::size_t{slot} + letter) * slots + anchor] =
            lanes_.costs[(4 * entry + letter) * lanes_.lanes + nearest_lanes_[entry]];
      }
    }
  }
}

const ImageTable& ImageTables::reading(Layout source, const Layer* layer) {
  if (layer != nullptr) include_reach(source, *layer);
  const std::size_t slots = source.qubits().size();
  std::erase_if(made_, [&](const auto& entry) {
    return 4 * entry.first < 3 * source.words() || 3 * entry.first > 4 * source.words() + 3;
  });
  Made& made = made_[source.words()];
  ImageTable& table = made.table;
  if (made.qubits.empty()) {
    const std::size_t anchors = is_small_ ? 0 : slots;
    require_memory(anchors * slots * (sizeof(std::uint32_t) + 4 * sizeof(Cost)));
    table.group = &lanes_;
    table.words = source.words();
    table.anchors.resize(slots + 1);
    table.anchors.back() = {static_cast<std::uint32_t>(unanchored_.elements.size()), 0, 0};
    table.entries.resize((anchors + 1) * slots);
    table.scores.resize(4 * slots * anchors);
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

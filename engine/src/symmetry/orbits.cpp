#include "symmetry/orbits.hpp"

#include <algorithm>
#include <utility>

#include "kernels/kernels.hpp"
#include "paulium/transport/collectives.hpp"
#include "schedule/bit_table.hpp"
#include "symmetry/wrapping.hpp"

namespace paulium::engine {

Orbits::Orbits(Run& run, std::shared_ptr<const SymmetryInUse> symmetry, Qubit home)
    : run_(run),
      symmetry_(std::move(symmetry)),
      tables_(*symmetry_, home, run.memory),
      half_way_(half_way_round(*symmetry_, tables_.nearest(), tables_.distances())),
      lacking_(symmetry_->qubits() / 64 + 1) {
  run.stats.symmetry_order = symmetry_->order;
  for (std::size_t turn = 0; turn < symmetry_->group.full_turn(); ++turn)
    phases_.push_back(symmetry_->group.phase(turn));
  include({&home, 1});
}

void Orbits::include(std::span<const Qubit> qubits) {
  const auto is_known = [&](Qubit qubit) { return qubit == Layout::kFree || layout_.slot(qubit); };
  if (std::ranges::all_of(qubits, is_known)) return;
  std::vector<Qubit> slots;
  std::vector<bool> has_slot(symmetry_->qubits());
  const auto add = [&](Qubit qubit) {
    if (qubit == Layout::kFree || has_slot[qubit]) return;
    has_slot[qubit] = true;
    slots.push_back(qubit);
  };
  std::ranges::for_each(layout_.qubits(), add);
  std::ranges::for_each(qubits, add);
  for (const Qubit qubit : tables_.nearest()) {
    if (slots.size() % kQubitsPerWord != 0) add(qubit);
  }
  layout_ = Layout(std::move(slots));
  tables_.write_to(layout_);
  if (reads_own_layout_) read_own_layout();
}

bool Orbits::include_marked(std::span<const Word> marks) {
  std::vector<Qubit> qubits;
  if (std::ranges::all_of(marks, [](Word bits) { return bits == 0; })) return false;
  for (const Qubit qubit : tables_.nearest()) {
    if ((marks[qubit / 64] >> qubit % 64 & 1) != 0 && !layout_.slot(qubit)) qubits.push_back(qubit);
  }
  include(qubits);
  return !qubits.empty();
}

bool Orbits::widen() {
  std::vector<Word> marks;
  for (std::atomic<Word>& bits : lacking_) marks.push_back(bits.exchange(0));
  transport::all_reduce(run_.comm(), marks, transport::Reduction::bit_or);
  return include_marked(marks);
}

void Orbits::read_from(const Layout& source, const Layer* layer) {
  table_ = &tables_.reading(source, layer);
  reads_own_layout_ = false;
}

void Orbits::read_own_layout() {
  table_ = &tables_.reading(layout_, nullptr);
  reads_own_layout_ = true;
}

void Orbits::choose(const ImageBatch& batch) const {
  const ImageTable& table = *table_;
  thread_local std::vector<Word> scratch;
  scratch.resize(table.scratch());
  const std::size_t stride = batch.words + batch.rest;
  for (std::size_t first = 0; first < batch.count; first += ImageTable::kBatch) {
    Word* const to =
        batch.to != nullptr ? batch.to + first * (layout_.words() + batch.rest) : nullptr;
    run_.kernels().choose_images(
        table,
        {batch.rows + first * stride, std::min(batch.count - first, ImageTable::kBatch),
         batch.words, batch.rest, to, batch.found + first},
        scratch.data());
  }
  for (std::size_t k = 0; k < batch.count; ++k) {
    const ChosenImage& found = batch.found[k];
    if (found.fits) continue;
    for_each_bit({batch.rows + k * stride, batch.words}, [&](std::size_t word, Word bit) {
      const std::uint32_t entry = table.entries_of(found.anchor)[64 * word + lowest_bit(bit)];
      const Qubit image = table.group->images[entry + found.lane] / 2;
      lacking_[image / 64] |= Word{1} << image % 64;
    });
  }
}

double Orbits::orbit_size(const Word* string, std::size_t words) const {
  ChosenImage found{};
  choose({string, 1, words, 0, nullptr, &found});
  return order() / fixers(found);
}

Term Orbits::brought_near(const Term& term) {
  auto [string, turn] = tables_.brought_near(term.string);
  return {std::move(string), turn == 0 ? term.coefficient : phases_[turn] * term.coefficient};
}

Term Orbits::chosen(const Term& term) {
  const auto [string, coefficient] = brought_near(term);
  include(string.support());
  for (;;) {
    std::vector<Word> row(layout_.words());
    layout_.pack(string, row.data());
    ChosenImage found{};
    choose({row.data(), 1, row.size(), 0, row.data(), &found});
    if (found.fits)
      return {layout_.unpack(row.data()), found.vanishes ? 0 : phases_[found.turn] * coefficient};
    include_marked(std::vector<Word>(lacking_.begin(), lacking_.end()));
  }
}

void Orbits::note_reach(Qubit qubit, std::uint32_t steps) {
  const std::uint32_t distance = tables_.distances()[qubit];
  run_.stats.wrapped |= distance != Couplings::kApart && distance + steps >= half_way_;
}

}  // namespace paulium::engine

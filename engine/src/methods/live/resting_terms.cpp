#include "methods/live/resting_terms.hpp"

#include <algorithm>

#include "passes/row_maps.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kBlocksPerTask = 128;

/// A mask that is 0 in most of its words.
class SparseMask {
 public:
  SparseMask(const Layout& layout, const Support& bits) {
    std::vector<Word> mask(layout.words());
    bits.for_each_qubit([&](Qubit qubit) {
      if (const auto slot = layout.slot(qubit))
        mask[*slot / kQubitsPerWord] |= letter_bits(bits[qubit], *slot);
    });
    for (std::size_t w = 0; w < mask.size(); ++w) {
      if (mask[w] != 0) pieces_.push_back({w, mask[w]});
    }
  }

  bool is_empty() const { return pieces_.empty(); }
  bool meets(const Word* string) const {
    Word common = 0;
    for (const auto& [word, bits] : pieces_) common |= string[word] & bits;
    return common != 0;
  }
  void clear_in(Word* string) const {
    for (const auto& [word, bits] : pieces_) string[word] &= ~bits;
  }

 private:
  std::vector<PauliString::Piece> pieces_;
};

void prefetch_all(const Block& block, RowShape shape) {
  constexpr std::size_t kWordsInLine = 8;
  for (std::size_t w = 0; w < block.rows() * shape.stride(); w += kWordsInLine)
    __builtin_prefetch(block.data() + w);
}

/// Moves the rows that meet the mask, and fills their places from the block's end.
void move_rows(Block& block, const SparseMask& mask, Terms& to) {
  const std::size_t stride = to.shape.stride();
  Word* end = block.data() + block.rows() * stride;
  for (Word* row = end; row != block.data();) {
    if (!mask.meets(row -= stride)) continue;
    Word* const taken = to.add_row();
    end -= stride;
    for (std::size_t w = 0; w < stride; ++w) taken[w] = std::exchange(row[w], end[w]);
  }
  block.set_rows((end - block.data()) / stride);
}

}  // namespace

std::optional<Support> bits_touched_by(const Program& program) {
  std::vector<Word> words;
  const auto add = [&](std::size_t index, Word bits) {
    words.resize(std::max(words.size(), index + 1));
    words[index] |= bits;
  };
  const auto add_anticommuting = [&](const PauliString& string) {
    for (const auto& [index, bits] : string.pieces()) add(index, swap_halves(bits));
  };
  for (const Operation& operation : program.operations()) {
    if (operation.damping || (operation.local && !operation.local->unitary)) return std::nullopt;
    if (operation.noise) {
      for (const PauliString& probe : operation.noise->probes) add_anticommuting(probe);
    } else if (operation.kind == Operation::Kind::rotation) {
      add_anticommuting(operation.generator);
    } else {
      operation.for_each_qubit(
          [&](Qubit qubit) { add(qubit / kQubitsPerWord, letter_bits(Letter::Y, qubit)); });
    }
  }
  return Support(std::move(words));
}

RawSum RestingTerms::take_all() {
  summaries_ = {};
  return std::exchange(sum_, {});
}

void RestingTerms::summarise(Run& run) {
  const RowShape shape = terms().shape;
  const std::size_t first = summaries_.size() / shape.words;
  summaries_.resize(terms().blocks.size() * shape.words);
  run.for_each(terms().blocks.size() - first, kBlocksPerTask, [&](std::size_t, std::size_t k) {
    for (std::size_t w = 0; w < shape.words; ++w) {
      Word bits = 0;
      for_each_row(terms().blocks[first + k].span(), shape,
                   [&](const Word* row) { bits |= row[w]; });
      summary(first + k)[w] = bits;
    }
  });
}

RawSum RestingTerms::take(Run& run, const Support& bits) {
  const RowShape shape = terms().shape;
  RawSum taken{layout(), {shape}};
  const SparseMask mask(layout(), bits);
  if (mask.is_empty()) return taken;
  summarise(run);
  Blocks& blocks = sum_.terms.blocks;
  std::vector<std::size_t> touched;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    if (mask.meets(summary(k))) touched.push_back(k);
  }

  std::vector<Blocks> parts((touched.size() + kBlocksPerTask - 1) / kBlocksPerTask);
  run.parallel(parts.size(), [&](std::size_t /*worker*/, std::size_t task) {
    Terms part{shape};
    std::optional<std::size_t> sparse;
    const std::size_t end = std::min(touched.size(), (task + 1) * kBlocksPerTask);
    for (std::size_t at = task * kBlocksPerTask; at < end; ++at) {
      if (at + 1 < end) prefetch_all(blocks[touched[at + 1]], shape);
      move_rows(blocks[touched[at]], mask, part);
      mask.clear_in(summary(touched[at]));
      keep_half_full(touched[at], sparse);
    }
    parts[task] = std::move(part.blocks);
  });
  for (Blocks& part : parts) append(taken.terms.blocks, std::move(part));
  if (!touched.empty()) forget_empty_blocks();
  return taken;
}

/// Joins blocks that are under half full. `sparse` is the last such one that was seen.
void RestingTerms::keep_half_full(std::size_t number, std::optional<std::size_t>& sparse) {
  const RowShape shape = terms().shape;
  const auto is_sparse = [&](const Block& block) {
    return 2 * block.rows() < block.capacity(shape);
  };
  Block& block = sum_.terms.blocks[number];
  if (block.rows() == 0 || !is_sparse(block)) return;
  Block* const into = sparse ? &sum_.terms.blocks[*sparse] : nullptr;
  if (into == nullptr || into->rows() + block.rows() > into->capacity(shape))
    return void(sparse = number);
  block.span().copy_to(
      {into->data() + into->rows() * shape.stride(), block.rows() * shape.stride()});
  into->set_rows(into->rows() + block.rows());
  block.set_rows(0);
  for (std::size_t w = 0; w < shape.words; ++w) summary(*sparse)[w] |= summary(number)[w];
  if (!is_sparse(*into)) sparse.reset();
}

void RestingTerms::forget_empty_blocks() {
  Blocks& blocks = sum_.terms.blocks;
  const std::size_t words = terms().shape.words;
  for (std::size_t k = blocks.size(); k-- > 0;) {
    if (blocks[k].rows() > 0) continue;
    std::copy_n(summary(blocks.size() - 1), words, summary(k));
    blocks[k] = std::move(blocks.back());
    blocks.pop_back();
  }
  summaries_.resize(blocks.size() * words);
}

void RestingTerms::add(Run& run, RawSum more) {
  Layout joint = layout();
  for (const Qubit qubit : more.layout.qubits()) {
    if (qubit != Layout::kFree) joint.include(qubit);
  }
  const RowShape shape{joint.words(), terms().shape.numbers};
  const auto fit = [&](RawSum& sum) {
    const Relayout relayout(sum.layout, joint);
    const RowShape from = sum.terms.shape;
    if (from == shape && relayout.moves_nothing()) return;
    sum.terms = map_rows(run, sum.terms.blocks, from, shape, [&](const Word* row, Word* to) {
      relayout(row, to);
      return std::copy_n(row + from.words, from.values(), to + shape.words), true;
    });
  };
  if (shape != terms().shape) summaries_.clear();
  fit(sum_);
  fit(more);
  sum_.layout = std::move(joint);
  append(sum_.terms.blocks, std::move(more.terms.blocks));
}

}  // namespace paulium::engine

#include "schedule/stage.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace paulium::engine {
namespace {

void include_cone(Layout& layout, const Program& program, const Plan& plan, Support support) {
  layout.keep_only([&](Qubit qubit) { return support[qubit] != Letter::I; });
  for (const std::size_t k : plan.steps) {
    if (program[k].noise) continue;
    program[k].for_each_qubit([&](Qubit qubit) { layout.include(qubit); });
    support.pass_through(program[k]);
  }
  for (const std::size_t k : plan.tail) {
    if (!program[k].tableau) continue;
    for_each_image(*program[k].tableau, support,
                   [&](Qubit /*qubit*/, Letter /*letter*/, const PauliProduct& image) {
                     layout.include(image.string);
                   });
    support.pass_through(program[k]);
  }
}

Step& add_step(Stage& stage, const Operation& operation, StringProperty reads, EchelonBasis& span) {
  const std::span flips(&stage.generators[stage.steps.size() * stage.words], stage.words);
  std::vector<Word> packed(stage.words);
  operation.for_each_move([&](const PauliString& move) {
    stage.layout.pack(move, packed.data());
    span.insert(packed);
    for (std::size_t w = 0; w < stage.words; ++w) flips[w] |= packed[w];
  });
  Step& step = stage.steps.emplace_back(Step{.kind = operation.kind,
                                             .cos = operation.cos,
                                             .sin = operation.sin,
                                             .derivative = operation.derivative,
                                             .y_count = count_ys(flips)});
  // An X bit if there is one, since fewer terms have those.
  for (const Word half : {~kLowHalf, kLowHalf}) {
    for_each_bit(flips, [&](std::size_t word, Word bit) {
      if ((bit & half) != 0) step.pivot = static_cast<std::uint32_t>(64 * word + lowest_bit(bit));
    });
  }
  if (operation.noise) {
    step.map = static_cast<std::uint32_t>(stage.noises.size());
    step.gain = stage.noises.emplace_back(*operation.noise, stage.layout).gain;
  } else if (operation.centered != nullptr) {
    step.map = static_cast<std::uint32_t>(stage.transfers.size());
    stage.transfers.emplace_back(*operation.centered, stage.layout);
  } else if (operation.local) {
    step.weight_change = kUnknownChange;
    step.map = static_cast<std::uint32_t>(stage.transfers.size());
    stage.transfers.emplace_back(*operation.local, stage.layout);
    const Transfer& matrix = *operation.local->matrix;
    for (unsigned from = 0; from < matrix.size(); ++from) {
      double fan_out = 0;
      double gain = 0;
      for (unsigned to = 0; to < matrix.size(); ++to) {
        fan_out += matrix(to, from) != 0 ? 1 : 0;
        gain += std::abs(matrix(to, from));
      }
      step.fan_out = std::max(step.fan_out, fan_out);
      step.gain = std::max(step.gain, gain);
    }
  } else {
    step.weight_change = static_cast<std::uint32_t>(weight_change(reads, operation.generator));
    step.fan_out = 2;
    step.gain = std::abs(step.cos) + std::abs(step.sin);
  }
  return step;
}

void add_tail(Stage& stage, const Program& program, const Plan& plan, Support cone) {
  std::vector<NoiseMap> run;
  std::size_t gates = 0;
  const auto end_run = [&] {
    if (!run.empty()) stage.tail.push_back({NoiseRun(std::exchange(run, {}), stage.words), gates});
  };
  for (const std::size_t k : plan.tail) {
    if (!program[k].noise || !stage.settings.noise_merges ||
        speed_switches.noise_run.reached_by(run.size()))
      end_run();
    gates = program.gates_before(k + 1) - program.gates_before(plan.begin);
    if (program[k].noise) {
      run.emplace_back(*program[k].noise, stage.layout);
    } else if (program[k].damping) {
      stage.tail.push_back({DampingMap(*program[k].damping, stage.words), gates});
    } else {
      stage.tail.push_back({CliffordMap(*program[k].tableau, cone, stage.layout), gates});
      cone.pass_through(program[k]);
    }
  }
  end_run();
}

void find_sign_pivots(Stage& stage) {
  const BitTable& rest = stage.partition.rest;
  stage.sign_pivots.resize(stage.generators.size());
  for (std::size_t at = 0; at < stage.generators.size(); ++at) {
    stage.sign_pivots[at] = stage.generators[at] >> 32 & stage.partition.pivots[at % stage.words];
  }
  // The steps that an X bit anticommutes with are those that have the Z bit.
  const BitTable& steps_by_bit = stage.syndromes;
  for_each_bit(rest.mask, [&](std::size_t home, Word pivot) {
    for_each_bit({rest.row(home, pivot), stage.words}, [&](std::size_t word, Word bit) {
      if ((bit & kLowHalf & steps_by_bit.mask[word]) == 0) return;
      for_each_bit(
          {steps_by_bit.row(word, bit), steps_by_bit.row_words}, [&](std::size_t part, Word step) {
            stage.sign_pivots[(64 * part + lowest_bit(step)) * stage.words + home] ^= pivot;
          });
    });
  });
  if (std::ranges::all_of(stage.sign_pivots, [](Word bits) { return bits == 0; }))
    stage.sign_pivots.clear();
}

std::span<const Word> all_bits(const TransferMap& map, std::size_t words) {
  return std::span(map.strings).last(words);
}

void index_readers(Stage& stage) {
  const std::size_t words = stage.words;
  const std::size_t parts = (stage.steps.size() + 63) / 64;
  std::vector<Word> reads(stage.steps.size() * words);
  stage.always.resize(parts);
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    const Step& step = stage.steps[k];
    const std::span mine(&reads[k * words], words);
    if (step.kind == Operation::Kind::noise) stage.noises[step.map].mark_reads(mine);
    if (step.kind == Operation::Kind::local) {
      std::ranges::copy(all_bits(stage.transfers[step.map], words), mine.begin());
      stage.always[k / 64] |= (stage.transfers[step.map].moving & 1) << k % 64;
    }
  }
  stage.readers = incidence_table(reads, words);
  stage.dependents.resize(stage.steps.size() * parts);
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    Word* const dependent = &stage.dependents[k * parts];
    for_each_bit({stage.generator(k), words}, [&](std::size_t word, Word bit) {
      if ((stage.readers.mask[word] & bit) == 0) return;
      for (std::size_t part = k / 64; part < parts; ++part) {
        dependent[part] |= stage.readers.row(word, bit)[part];
      }
    });
    dependent[k / 64] &= ~Word{1} << k % 64;
  }
}

void flag_blocks(Stage& stage, const Program& program, const Plan& plan) {
  // The first map on a block covers all of it. A later one that keeps the identity apart on its
  // own qubits does so on the whole block.
  std::map<Slot, const TransferMap*> block_of;
  std::map<const TransferMap*, bool> isolating;
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    if (stage.steps[k].kind != Operation::Kind::local) continue;
    const TransferMap& map = stage.transfers[stage.steps[k].map];
    for (std::size_t q = 0; q < map.arity; ++q) block_of.try_emplace(map.slots[q], &map);
    isolating.try_emplace(block_of[map.slots[0]], true).first->second &=
        program[plan.steps[k]].local->matrix->isolates_identity();
  }
  std::erase_if(isolating, [](const auto& block) { return !block.second; });
  std::vector<Word> mask(stage.words);
  for (const auto& [block, yes] : isolating) {
    for (std::size_t w = 0; w < stage.words; ++w) mask[w] |= all_bits(*block, stage.words)[w];
  }
  BitTable& flags = stage.partition.flags = BitTable(std::move(mask), stage.words);
  for (const auto& [block, yes] : isolating) {
    const auto bits = all_bits(*block, stage.words);
    std::size_t home = 0;
    while ((bits[home] & stage.partition.pivots[home]) == 0) ++home;
    const Word pivots = bits[home] & stage.partition.pivots[home];
    for_each_bit(bits, [&](std::size_t word, Word bit) {
      flags.rows[flags.offset(word, bit) + home] = pivots & -pivots;
    });
  }
}

void tabulate_marks(Stage& stage) {
  for (std::size_t first = 0; first < stage.steps.size(); first += Stage::kWindow) {
    BitTable columns(std::vector<Word>(stage.words, ~Word{0}), 1);
    for (std::size_t k = first; k < std::min(first + Stage::kWindow, stage.steps.size()); ++k) {
      if (stage.steps[k].kind != Operation::Kind::rotation) continue;
      const Word active = Word{1} << (63 - (k - first));
      for_each_bit({stage.generator(k), stage.words}, [&](std::size_t word, Word bit) {
        columns.rows[columns.offset(word, swap_halves(bit))] |= active;
      });
      columns.rows[stage.steps[k].pivot] |= active >> 32;
    }
    stage.marks.emplace_back(columns, 1);
  }
}

void tabulate(Stage& stage) {
  stage.partition.rest_by_bytes = ByteTable(stage.partition.rest, stage.partition.rest.row_words);
  if (stage.syndromes.row_words <= Stage::kTabulatedParts)
    stage.syndromes_by_bytes = ByteTable(stage.syndromes, Stage::kTabulatedParts);
  // A long tail has many small maps, whose tables would not stay in cache.
  constexpr std::size_t kMostTabulatedMaps = 4;
  if (stage.tail.size() > kMostTabulatedMaps) return;
  for (TailPart& part : stage.tail) {
    if (auto* const clifford = std::get_if<CliffordMap>(&part.map)) clifford->tabulate();
  }
}

void add_tables(Stage& stage, StageSettings wanted) {
  if (wanted.tabulated && !std::exchange(stage.settings.tabulated, true)) tabulate(stage);
  if (wanted.marked && !std::exchange(stage.settings.marked, true) &&
      stage.kind == Plan::Kind::mixed && stage.words <= ByteTable::kMostWords)
    tabulate_marks(stage);
}

}  // namespace

Partition::Partition(std::size_t words) : pivots(words), rest(pivots, words) {}

Word* Partition::resize(std::size_t words) {
  pivots.resize(words);
  return pivots.data();
}

Partition::Partition(const EchelonBasis& span)
    : pivots(span.pivots().begin(), span.pivots().end()), dimension(span.dimension()) {
  const auto row_of = [&](std::size_t word, Word bit) {
    return span.row(64 * word + lowest_bit(bit));
  };
  std::vector<Word> long_rows(pivots.size());
  for_each_bit(pivots, [&](std::size_t word, Word bit) {
    unsigned bits = 0;
    for (const Word part : row_of(word, bit)) bits += count_bits(part);
    if (bits > 1) long_rows[word] |= bit;
  });
  rest = BitTable(long_rows, pivots.size());
  for_each_bit(long_rows, [&](std::size_t word, Word bit) {
    Word* row = &rest.rows[rest.offset(word, bit)];
    std::copy_n(row_of(word, bit).begin(), pivots.size(), row);
    row[word] ^= bit;
  });
}

Stage::Stage(Layout slots) : layout(std::move(slots)), words(layout.words()), partition(words) {}

Stage::Stage(const Program& program, const Plan& plan, const Support& support, Layout slots,
             StageSettings wanted)
    : settings{wanted.reads, wanted.noise_merges},
      kind(plan.kind),
      branching(plan.branching),
      layout(std::move(slots)) {
  include_cone(layout, program, plan, support);
  words = layout.words();

  Support cone = support;
  EchelonBasis span(words);
  steps.reserve(plan.steps.size());
  generators.resize(plan.steps.size() * words);
  for (const std::size_t k : plan.steps) {
    add_step(*this, program[k], settings.reads, span).gates =
        static_cast<std::uint32_t>(program.gates_before(k + 1) - program.gates_before(plan.begin));
    cone.pass_through(program[k]);
  }
  partition = Partition(span);
  if (plan.kind == Plan::Kind::commuting) {
    syndromes = syndrome_table(generators, words);
    find_sign_pivots(*this);
  }
  if (plan.kind == Plan::Kind::blocks) flag_blocks(*this, program, plan);
  if (plan.kind != Plan::Kind::mixed && plan.kind != Plan::Kind::centered &&
      noises.size() + transfers.size() > 0)
    index_readers(*this);
  add_tail(*this, program, plan, std::move(cone));
  add_tables(*this, wanted);
}

bool Stage::lacks_tables(StageSettings wanted) const {
  return (wanted.tabulated && !settings.tabulated) ||
         (wanted.marked && !settings.marked && kind == Plan::Kind::mixed);
}

Stage Stage::with_tables(StageSettings wanted) const {
  Stage copy = *this;
  add_tables(copy, wanted);
  return copy;
}

std::vector<double> Stage::gain_bounds() const {
  if (kind != Plan::Kind::commuting || partition.dimension != branching ||
      std::ranges::any_of(noises, [](const NoiseMap& noise) { return noise.gain > 1; }))
    return {};
  double largest = 0;
  for (const Step& step : steps) largest = std::max(largest, step.larger_factor());
  std::vector<double> bounds{1 + 1e-9};
  while (bounds.size() <= steps.size()) bounds.push_back(bounds.back() * largest);
  return bounds;
}

}  // namespace paulium::engine

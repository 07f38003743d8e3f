#include "schedule/stage.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace paulium::engine {
namespace {

void include_reach(Layout& layout, const Program& program, const Plan& plan, Support support) {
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

Step& add_step(Stage& stage, const Operation& operation, Sight sight, EchelonBasis& span) {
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
  if (operation.noise) {
    step.map = static_cast<std::uint32_t>(stage.noises.size());
    step.gain = stage.noises.emplace_back(*operation.noise, stage.layout).gain;
  } else if (operation.damping) {
    step.map = static_cast<std::uint32_t>(stage.dampings.size());
    stage.dampings.emplace_back(*operation.damping, stage.words);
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
    step.weight_change = static_cast<std::uint32_t>(weight_change(sight, operation.generator));
    // An X bit if there is one, since fewer terms have those.
    for (const Word half : {~kLowHalf, kLowHalf}) {
      for_each_bit(flips, [&](std::size_t word, Word bit) {
        if ((bit & half) != 0)
          step.pivots.fill(static_cast<std::uint32_t>(64 * word + lowest_bit(bit)));
      });
    }
    step.fan_out = 2;
    step.gain = std::abs(step.cos) + std::abs(step.sin);
  }
  return step;
}

void add_tail(Stage& stage, const Program& program, Support reach, bool noise_merges) {
  std::vector<NoiseMap> run;
  std::size_t gates = 0;
  const auto end_run = [&] {
    if (!run.empty()) stage.tail.push_back({NoiseRun(std::exchange(run, {}), stage.words), gates});
  };
  for (const std::size_t k : stage.plan.tail) {
    if (!program[k].noise || !noise_merges || size_switches.noise_run.reached_by(run.size()))
      end_run();
    gates = program.gates_before(k + 1);
    if (program[k].noise) {
      run.emplace_back(*program[k].noise, stage.layout);
    } else if (program[k].damping) {
      stage.tail.push_back({DampingMap(*program[k].damping, stage.words), gates});
    } else {
      stage.tail.push_back({CliffordMap(*program[k].tableau, reach, stage.layout), gates});
      reach.pass_through(program[k]);
    }
  }
  end_run();
}

void index_rotations(Stage& stage) {
  stage.syndromes = syndrome_table(stage.generators, stage.words);
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    std::size_t found = 0;
    auto& pivots = stage.steps[k].pivots;
    for_each_bit({stage.generator(k), stage.words}, [&](std::size_t word, Word bit) {
      if ((stage.partition.pivots[word] & bit) == 0) return;
      pivots[1] = static_cast<std::uint32_t>(64 * word + lowest_bit(bit));
      if (found++ == 0) pivots[0] = pivots[1];
    });
  }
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
    std::span<const Word> bits;
    if (step.kind == Operation::Kind::noise) bits = stage.noises[step.map].probes;
    if (step.kind == Operation::Kind::damping) stage.always[k / 64] |= Word{1} << k % 64;
    if (step.kind == Operation::Kind::local) {
      bits = all_bits(stage.transfers[step.map], words);
      stage.always[k / 64] |= (stage.transfers[step.map].moving & 1) << k % 64;
    }
    for (std::size_t at = 0; at < bits.size(); ++at) reads[k * words + at % words] |= bits[at];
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

void flag_blocks(Stage& stage, const Program& program) {
  // The first map on a block covers all of it. A later one that keeps the identity apart on its
  // own qubits does so on the whole block.
  std::map<Slot, const TransferMap*> block_of;
  std::map<const TransferMap*, bool> isolating;
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    if (stage.steps[k].kind != Operation::Kind::local) continue;
    const TransferMap& map = stage.transfers[stage.steps[k].map];
    for (std::size_t q = 0; q < map.arity; ++q) block_of.try_emplace(map.slots[q], &map);
    isolating.try_emplace(block_of[map.slots[0]], true).first->second &=
        program[stage.plan.steps[k]].local->matrix->isolates_identity();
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

}  // namespace

Partition::Partition(std::size_t words) : pivots(words), rest(pivots, words) {}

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

void Partition::tabulate() {
  if (rest_by_bytes.empty()) rest_by_bytes = ByteTable(rest, rest.row_words);
}

void Stage::allow_dropping_doomed_cosets() {
  drops_doomed_cosets = true;
  double largest = 0;
  for (const Step& step : steps) largest = std::max(largest, step.larger_factor());
  most_gain.assign(1, kGainMargin);
  while (most_gain.size() <= steps.size()) most_gain.push_back(most_gain.back() * largest);
}

void Stage::tabulate_marks() {
  if (plan.kind != Plan::Kind::mixed || words > ByteTable::kMostWords) return;
  for (std::size_t first = 0; first < steps.size(); first += kWindow) {
    BitTable columns(std::vector<Word>(words, ~Word{0}), 1);
    for (std::size_t k = first; k < std::min(first + kWindow, steps.size()); ++k) {
      if (steps[k].kind != Operation::Kind::rotation) continue;
      const Word active = Word{1} << (63 - (k - first));
      for_each_bit({generator(k), words}, [&](std::size_t word, Word bit) {
        columns.rows[columns.offset(word, swap_halves(bit))] |= active;
      });
      columns.rows[steps[k].pivots[0]] |= active >> 32;
    }
    marks.emplace_back(columns, 1);
  }
}

void Stage::tabulate() {
  partition.tabulate();
  if (syndromes.row_words <= kTabulatedParts)
    syndromes_by_bytes = ByteTable(syndromes, kTabulatedParts);
  // A long tail has many small maps, whose tables would not stay in cache.
  constexpr std::size_t kMostTabulatedMaps = 4;
  if (tail.size() > kMostTabulatedMaps) return;
  for (TailPart& part : tail) {
    if (auto* const clifford = std::get_if<CliffordMap>(&part.map)) clifford->tabulate();
  }
}

Stage::Stage(Layout slots) : layout(std::move(slots)), words(layout.words()), partition(words) {}

Stage::Stage(const Program& program, Plan chosen, const Support& support, Layout slots, Sight sight,
             bool noise_merges)
    : plan(std::move(chosen)), layout(std::move(slots)) {
  include_reach(layout, program, plan, support);
  words = layout.words();

  Support reach = support;
  EchelonBasis span(words);
  steps.reserve(plan.steps.size());
  generators.resize(plan.steps.size() * words);
  for (const std::size_t k : plan.steps) {
    add_step(*this, program[k], sight, span).gates =
        static_cast<std::uint32_t>(program.gates_before(k + 1));
    reach.pass_through(program[k]);
  }
  partition = Partition(span);
  if (plan.kind == Plan::Kind::commuting) {
    index_rotations(*this);
    find_sign_pivots(*this);
  }
  if (plan.kind == Plan::Kind::blocks) flag_blocks(*this, program);
  if (plan.kind != Plan::Kind::mixed && noises.size() + transfers.size() + dampings.size() > 0)
    index_readers(*this);
  add_tail(*this, program, std::move(reach), noise_merges);
}

}  // namespace paulium::engine

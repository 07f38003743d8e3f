#include "device/thrust/views.hpp"

#include <algorithm>

#include "sums/expectation.hpp"

namespace paulium::engine::device {
namespace {

NoiseView::Channel pack_channel(Packer& packer, const NoiseMap& map) {
  std::uint32_t probes = 0;
  for (const NoiseMap::Part& part : map.parts) probes = std::max(probes, part.probe + 1);
  return {packer(map.parts), packer(std::vector(map.factors, map.factors + (1U << probes)))};
}

NoiseView pack_noise_steps(Packer& packer, const Stage& stage) {
  if (stage.noises.empty()) return {};
  std::vector<NoiseView::Channel> channels(stage.steps.size());
  std::vector<Word> reads(stage.generators.size());
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    if (stage.steps[k].kind != Operation::Kind::noise) continue;
    const NoiseMap& map = stage.noises[stage.steps[k].map];
    channels[k] = pack_channel(packer, map);
    map.mark_reads({&reads[k * stage.words], stage.words});
  }
  return {packer(incidence_table(reads, stage.words)), packer(channels)};
}

TailView pack_tail(Packer& packer, const TailPart& part) {
  if (const auto* clifford = std::get_if<CliffordMap>(&part.map))
    return {.clifford = packer(clifford->images)};
  if (const auto* damping = std::get_if<DampingMap>(&part.map))
    return {.damping = packer(damping->factors)};
  const auto& run = std::get<NoiseRun>(part.map);
  std::vector<NoiseView::Channel> channels;
  channels.reserve(run.channels.size());
  for (const NoiseMap& map : run.channels) channels.push_back(pack_channel(packer, map));
  return {.noise = {packer(run.readers), packer(channels)}};
}

std::vector<Word> frozen_by_step(const StageTask& task) {
  if (task.frozen.empty()) return {};
  const Stage& stage = task.stage;
  std::vector<Word> masks(stage.generators.size());
  masks.insert(masks.end(), task.frozen.begin(), task.frozen.end());
  for (std::size_t at = stage.generators.size(); at-- > 0;)
    masks[at] = frozen_before(stage.generators[at], masks[at + stage.words]);
  return masks;
}

std::vector<double> floors_by_weight(const StringTests& tests, const Layout& layout) {
  std::size_t most = layout.qubits().size();
  for (const Qubit qubit : layout.qubits()) {
    if (qubit != Layout::kFree && !tests.weigher.is_direct())
      most = std::max(most, 2 * (std::size_t{qubit} + 1));
  }
  std::vector<double> floors(most + 1);
  for (std::size_t weight = 0; weight <= most; ++weight) floors[weight] = tests.floor_at(weight);
  return floors;
}

}  // namespace

bool StageInput::covers(const Stage& stage, const StringTests& tests) {
  return stage.kind != Plan::Kind::centered && stage.transfers.empty() && !tests.judge &&
         !tests.samples && tests.weigher.has_tables();
}

StageView StageInput::pack(Packer& packer) const {
  // The device sorts by a count of steps in 14 bits.
  static_assert(MethodSwitches().stage_steps.size < (1 << 14) - 1);
  const Stage& stage = task.stage;
  std::vector<StageView::Turn> turns;
  turns.reserve(stage.steps.size());
  for (const Step& step : stage.steps) turns.push_back({step.cos, step.sin, step.pivot});
  std::vector<Word> conserved(stage.words, ~Word{0});
  for (std::size_t at = 0; at < stage.generators.size(); ++at)
    conserved[at % stage.words] &= ~stage.generators[at];
  std::vector<TailView> tail;
  for (std::size_t k = 0; has_tail && k < stage.tail.size(); ++k)
    tail.push_back(pack_tail(packer, stage.tail[k]));

  const bool is_layer = stage.kind == Plan::Kind::commuting;
  StageView view{.rule = rule_by_size,
                 .words = static_cast<std::uint32_t>(stage.words),
                 .steps = static_cast<StepIndex>(stage.steps.size()),
                 .is_layer = is_layer,
                 .turns = packer(turns),
                 .generators = packer(stage.generators),
                 .syndromes = is_layer ? packer(stage.syndromes)
                                       : packer(syndrome_table(stage.generators, stage.words)),
                 .conserved = packer(conserved),
                 .noise = pack_noise_steps(packer, stage),
                 .frozen = packer(frozen_by_step(task)),
                 .tail = packer(tail)};
  if (!tests.weighs) return view;
  const Weigher& weigher = tests.weigher;
  view.floors = packer(floors_by_weight(tests, stage.layout));
  view.weights = {weigher.weight,         weigher.folded,      weigher.counted,
                  weigher.odd_extra,      weigher.skips_modes, packer(weigher.below),
                  packer(weigher.skipped)};
  return view;
}

StateView StateInput::pack(Packer& packer, std::size_t words) const {
  auto [axes, qubits] = axes_of(layout, state);
  axes.resize(words);
  std::vector<StateView::Site> sites;
  for (const Qubit qubit : qubits) {
    const Slot slot = layout.slot(qubit).value();
    if (slot < words * kQubitsPerWord) sites.push_back({slot, letter_values(state[qubit])});
  }
  return {packer(axes), packer(sites)};
}

}  // namespace paulium::engine::device

#include "schedule/stage_cache.hpp"

#include <algorithm>

#include "schedule/hashed_span.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kBytesOfKey = 64;

Word hash_of(const Program& program, std::size_t begin, const Support& support, PlanLimits limits) {
  constexpr std::size_t kHashedOperations = 4;
  Word hash = mix(mix(limits.steps, limits.branching), limits.dimension);
  for (const Word word : support.words()) hash = mix(hash, word);
  for (std::size_t k = begin; k < std::min(program.size(), begin + kHashedOperations); ++k) {
    hash = mix(mix(hash, as_word(program[k].sin)), linear_hash(program[k].generator));
    if (!program[k].branches() || program[k].local)
      program[k].for_each_qubit([&](Qubit qubit) { hash = mix(hash, qubit); });
  }
  return hash;
}

/// Whether the planner would read from `begin` on what it read for the plan.
bool reads_the_same(const Program& program, const Plan& plan, std::size_t begin) {
  if (begin == plan.begin) return true;
  const std::size_t count = plan.seen - plan.begin;
  if (std::max(begin, plan.begin) + count > program.size()) return false;
  return std::ranges::equal(program.operations().subspan(begin, count),
                            program.operations().subspan(plan.begin, count));
}

Plan moved_to(Plan plan, std::size_t begin) {
  const std::size_t distance = begin - plan.begin;
  for (std::size_t* place : {&plan.begin, &plan.end, &plan.seen}) *place += distance;
  for (std::size_t& place : plan.steps) place += distance;
  for (std::size_t& place : plan.tail) place += distance;
  return plan;
}

}  // namespace

std::size_t PlannedStage::bytes() const {
  const std::size_t tables = stage->marks.size() + (stage->settings.tabulated ? 12 : 0);
  std::size_t matrices = 0;
  for (const TransferMap& map : stage->transfers)
    matrices += 1024 + 2 * map.rows.size() * sizeof(double);
  return (8 + plan.steps.size() + plan.tail.size()) * (256 + 64 * stage->words) +
         stage->dependents.size() * sizeof(Word) + matrices + tables * 20'000 * stage->words;
}

PlannedStage StageCache::get(const std::shared_ptr<const Program>& program, std::size_t begin,
                             const Support& support, const Layout& layout, PlanLimits limits,
                             StageSettings settings) {
  if (program != program_ || bytes_ > most_bytes_) {
    program_ = program;
    entries_.clear();
    bytes_ = 0;
  }
  const auto [place, is_new] = entries_.try_emplace(hash_of(*program, begin, support, limits));
  std::unique_ptr<Entry>& entry = place->second;
  if (entry && entry->limits == limits && entry->planned.stage->settings == settings &&
      entry->support.words() == support.words() && entry->layout == layout &&
      reads_the_same(*program, entry->planned.plan, begin))
    return {moved_to(entry->planned.plan, begin), entry->planned.stage};

  PlannedStage planned{plan_stage(*program, begin, support, limits), nullptr};
  planned.stage = std::make_shared<Stage>(*program, planned.plan, support, layout, settings);
  if (is_new) {
    bytes_ += kBytesOfKey;
    return planned;
  }
  if (entry) bytes_ -= entry->planned.bytes();
  bytes_ += planned.bytes();
  entry = std::make_unique<Entry>(Entry{support, layout, limits, planned});
  return planned;
}

}  // namespace paulium::engine

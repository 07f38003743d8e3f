#include "schedule/planner.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "schedule/commuting_set.hpp"
#include "schedule/hashed_span.hpp"

namespace paulium::engine {
namespace {

/// A layer this long pays for grouping by coset, unless a mixed stage would get much further.
constexpr std::size_t kShortestLayer = 6;
/// A mixed stage of small angles grows its terms by little, so it may have more dimensions: while
/// it multiplies a 1-norm by no more than this.
constexpr double kSmallAngleGain = 16;

/// Blocks of qubits that do not overlap.
class BlockSet {
 public:
  /// Whether the qubits are new, and then form a block, or lie within one block.
  bool add(const std::vector<Qubit>& qubits) {
    const auto block_of = [&](Qubit qubit) {
      const auto found = blocks_.find(qubit);
      return found == blocks_.end() ? 0 : found->second;
    };
    const std::size_t block = block_of(qubits[0]);
    if (std::any_of(qubits.begin(), qubits.end(), [&](Qubit q) { return block_of(q) != block; })) {
      return false;
    }
    const std::size_t fresh = blocks_.size() + 1;
    for (const Qubit qubit : qubits) blocks_.try_emplace(qubit, fresh);
    return true;
  }

 private:
  std::unordered_map<Qubit, std::size_t> blocks_;
};

enum class Verdict : std::uint8_t { take, skip, stop };

/// The longest run of steps that `judge(operation, plan)` allows among those that branch. Noise
/// after the last of them is left for the tail.
template <class Judge>
Plan longest_run(Plan plan, const Program& program, Support cone, PlanLimits limits, Judge judge) {
  std::size_t taken = 0;
  std::size_t k = plan.begin;
  for (; (k = program.next_touching(k, cone)) < program.size(); ++k) {
    const Operation& operation = program[k];
    if (operation.tableau || operation.damping || operation.layer != nullptr) break;
    const Verdict verdict = operation.noise ? Verdict::take : judge(operation, plan);
    if (verdict == Verdict::skip) continue;
    method_switches.stage_steps.reached_by(plan.steps.size());
    if (verdict == Verdict::stop || plan.steps.size() == limits.steps ||
        (!operation.noise && plan.branching == limits.branching))
      break;
    plan.steps.push_back(k);
    if (operation.noise) continue;
    ++plan.branching;
    taken = plan.steps.size();
    cone.pass_through(operation);
  }
  plan.tail.assign(plan.steps.begin() + static_cast<std::ptrdiff_t>(taken), plan.steps.end());
  plan.steps.resize(taken);
  plan.end = k;
  plan.seen = k + 1;
  return plan;
}

Plan commuting_run(const Program& program, std::size_t begin, const Support& before,
                   PlanLimits limits) {
  CommutingSet generators;
  return longest_run({.begin = begin, .kind = Plan::Kind::commuting}, program, before, limits,
                     [&](const Operation& operation, const Plan& /*plan*/) {
                       if (operation.local || !generators.admits(operation.generator))
                         return Verdict::stop;
                       // The steps before it do not change which terms it anticommutes with.
                       if (!before.is_touched_by(operation)) return Verdict::skip;
                       generators.add(operation.generator);
                       return Verdict::take;
                     });
}

Plan local_run(const Program& program, std::size_t begin, const Support& before,
               PlanLimits limits) {
  BlockSet blocks;
  std::size_t bytes = 0;
  Plan plan =
      longest_run({.begin = begin}, program, before, limits,
                  [&](const Operation& operation, const Plan& /*plan*/) {
                    if (!operation.local || method_switches.matrix_bytes.reached_by(bytes) ||
                        !blocks.add(operation.local->qubits))
                      return Verdict::stop;
                    bytes += operation.local->bytes();
                    return Verdict::take;
                  });
  const bool pairs = std::all_of(plan.steps.begin(), plan.steps.end(), [&](std::size_t k) {
    return program[k].noise || program[k].local->pairs();
  });
  plan.kind = pairs ? Plan::Kind::pairs : Plan::Kind::blocks;
  return plan;
}

Plan mixed_run(const Program& program, std::size_t begin, const Support& before,
               PlanLimits limits) {
  HashedSpan span;
  double gain = 1;
  return longest_run(
      {.begin = begin}, program, before, limits, [&](const Operation& operation, const Plan& plan) {
        if ((operation.local && !operation.local->pairs()) ||
            (plan.branching >= limits.mixed_steps && method_switches.mixed_steps.note()))
          return Verdict::stop;
        operation.for_each_move([&](const PauliString& move) { span.add(linear_hash(move)); });
        gain *= operation.local ? 2 : std::abs(operation.cos) + std::abs(operation.sin);
        const std::size_t most =
            limits.dimension + (gain <= kSmallAngleGain ? limits.small_angle_extra : 0);
        if (span.dimension() <= most || plan.branching == 0) return Verdict::take;
        method_switches.mixed_dimension.note();
        return Verdict::stop;
      });
}

Plan choose_steps(const Program& program, std::size_t begin, const Support& support,
                  PlanLimits limits) {
  if (program.is_centered()) {
    return longest_run(
        {.begin = begin, .kind = Plan::Kind::centered}, program, support, limits,
        [](const Operation& /*operation*/, const Plan& /*plan*/) { return Verdict::take; });
  }
  if (!limits.layers) return mixed_run(program, begin, support, limits);
  Plan layer = commuting_run(program, begin, support, limits);
  const std::size_t seen = layer.seen;
  if (layer.branching == 0) layer = local_run(program, begin, support, limits);
  layer.seen = std::max(layer.seen, seen);
  const std::size_t run = layer.branching;
  if (layer.kind == Plan::Kind::blocks) return layer;
  Plan mixed = mixed_run(program, begin, support, limits);
  layer.seen = mixed.seen = std::max(layer.seen, mixed.seen);
  return run < kShortestLayer || 2 * run < mixed.branching ? mixed : layer;
}

}  // namespace

Plan plan_stage(const Program& program, std::size_t begin, const Support& support,
                PlanLimits limits) {
  Plan plan = choose_steps(program, begin, support, limits);
  Support cone = support_after(program, plan, support);
  for (; (plan.end = program.next_touching(plan.end, cone)) < program.size(); ++plan.end) {
    const Operation& operation = program[plan.end];
    if (operation.branches() || method_switches.tail_operations.reached_by(plan.tail.size())) break;
    if ((plan.merges = operation.layer != nullptr)) break;
    plan.tail.push_back(plan.end);
    cone.pass_through(operation);
  }
  plan.seen = std::max(plan.seen, plan.end + 1);
  if (plan.merges) ++plan.end;
  return plan;
}

Support support_after(const Program& program, const Plan& plan, Support support) {
  const Support before = support;
  for (const std::size_t k : plan.steps) {
    if ((plan.kind == Plan::Kind::commuting ? before : support).is_touched_by(program[k])) {
      support.pass_through(program[k]);
    }
  }
  for (const std::size_t k : plan.tail) {
    if (support.is_touched_by(program[k])) support.pass_through(program[k]);
  }
  return support;
}

}  // namespace paulium::engine

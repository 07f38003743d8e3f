#include "schedule/planner.hpp"

#include <algorithm>
#include <unordered_map>

namespace paulium::engine {
namespace {

/// A commuting run this long always pays for grouping by coset. One half as long does if a mixed
/// stage would not get much further.
constexpr std::size_t kLongRun = 12;
constexpr std::size_t kMaxMixedSteps = 512;
constexpr std::size_t kMaxTail = 4096;

/// Generators that commute with each other.
class CommutingSet {
 public:
  bool admits(const PauliString& generator) const {
    bool commutes = true;
    generator.for_each_letter([&](Qubit qubit, Letter letter) {
      const auto found = by_qubit_.find(qubit);
      if (!commutes || found == by_qubit_.end()) return;
      const auto& [letters, members] = found->second;
      if (letters == flag(letter)) return;
      commutes = std::all_of(members.begin(), members.end(),
                             [&](const PauliString* other) { return generator.commutes(*other); });
    });
    return commutes;
  }

  void add(const PauliString& generator) {
    generator.for_each_letter([&](Qubit qubit, Letter letter) {
      auto& [letters, members] = by_qubit_[qubit];
      letters |= flag(letter);
      members.push_back(&generator);
    });
  }

 private:
  struct OnQubit {
    unsigned letters = 0;
    std::vector<const PauliString*> members;
  };
  static unsigned flag(Letter letter) { return 1U << static_cast<unsigned>(letter); }

  std::unordered_map<Qubit, OnQubit> by_qubit_;
};

/// The dimension of a span, judged from a linear hash. A collision only makes a stage longer.
class SpanSize {
 public:
  std::size_t dimension() const { return basis_.size(); }

  void add(const PauliString& string) {
    Word hash = 0;
    for (const auto& [index, bits] : string.pieces()) {
      for (Word rest = bits; rest != 0; rest &= rest - 1) {
        hash ^= mix(1, 64 * index + lowest_bit(rest) + 2);
      }
    }
    for (const Word row : basis_) hash = std::min(hash, hash ^ row);
    if (hash != 0) basis_.push_back(hash);
  }

 private:
  std::vector<Word> basis_;
};

Plan commuting_run(const Program& program, std::size_t begin, const Support& before,
                   PlanLimits limits) {
  Plan plan{.begin = begin, .end = begin, .commuting = true};
  Support reach = before;
  CommutingSet generators;
  for (; plan.end < program.size(); ++plan.end) {
    const Operation& operation = program[plan.end];
    if (!reach.is_touched_by(operation)) continue;
    if (operation.kind != Operation::Kind::rotation || !generators.admits(operation.generator)) {
      break;
    }
    // The steps before it do not change which terms it anticommutes with.
    if (!before.is_touched_by(operation)) continue;
    if (plan.steps.size() == limits.steps) break;
    plan.steps.push_back(plan.end);
    generators.add(operation.generator);
    reach.pass_through(operation);
  }
  return plan;
}

Plan mixed_run(const Program& program, std::size_t begin, Support reach, PlanLimits limits) {
  Plan plan{.begin = begin, .end = begin};
  SpanSize span;
  for (; plan.end < program.size(); ++plan.end) {
    const Operation& operation = program[plan.end];
    if (!reach.is_touched_by(operation)) continue;
    if (!operation.branches() || plan.steps.size() == std::min(limits.steps, kMaxMixedSteps)) break;
    span.add(operation.generator);
    if (span.dimension() > limits.dimension && !plan.steps.empty()) break;
    plan.steps.push_back(plan.end);
    reach.pass_through(operation);
  }
  return plan;
}

}  // namespace

Plan plan_stage(const Program& program, std::size_t begin, const Support& support,
                PlanLimits limits) {
  Plan plan = limits.commuting ? commuting_run(program, begin, support, limits) : Plan();
  if (const std::size_t run = plan.steps.size(); run < kLongRun) {
    Plan mixed = mixed_run(program, begin, support, limits);
    if (2 * run < kLongRun || 2 * run < mixed.steps.size()) plan = std::move(mixed);
  }
  Support reach = support_after(program, plan, support);
  for (; plan.end < program.size(); ++plan.end) {
    const Operation& operation = program[plan.end];
    if (!reach.is_touched_by(operation)) continue;
    if (operation.branches() || plan.tail.size() == kMaxTail) break;
    plan.tail.push_back(plan.end);
    reach.pass_through(operation);
  }
  return plan;
}

Support support_after(const Program& program, const Plan& plan, Support support) {
  const Support before = support;
  for (const std::size_t k : plan.steps) {
    if ((plan.commuting ? before : support).is_touched_by(program[k])) {
      support.pass_through(program[k]);
    }
  }
  for (const std::size_t k : plan.tail) {
    if (support.is_touched_by(program[k])) support.pass_through(program[k]);
  }
  return support;
}

}  // namespace paulium::engine

#pragma once

#include <cstddef>
#include <vector>

#include "schedule/program.hpp"
#include "schedule/support.hpp"

namespace paulium::engine {

/// Which operations make up one stage.
struct Plan {
  /// The operations from `begin` up to `end` that are in neither list cannot change any term.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// They run inside the cosets.
  std::vector<std::size_t> steps{};
  /// They run on each term as it is written out.
  std::vector<std::size_t> tail{};
  /// Whether the steps are rotations that all commute.
  bool commuting = false;
};

struct PlanLimits {
  /// At least 1.
  std::size_t steps = 4096;
  /// Of the span of steps that do not commute. A coset has up to 2^dimension terms.
  std::size_t dimension = 14;
  /// Whether a run that commutes may pass that dimension.
  bool commuting = true;
};

/// Plans the stage that starts at `begin`, for terms within `support`.
Plan plan_stage(const Program& program, std::size_t begin, const Support& support,
                PlanLimits limits = {});

/// The most that the support can be after a stage.
Support support_after(const Program& program, const Plan& plan, Support support);

}  // namespace paulium::engine

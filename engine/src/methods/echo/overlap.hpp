#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/kernels.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

/// Takes a source through a stage with no cut, only to find its overlap with a target.
///
/// After each step, the later ones can still move a string only within a smaller subspace. A term
/// whose coset of that subspace holds no target is forgotten. So a sparse sum stays sparse, however
/// many terms the whole image would have.
class BucketOverlap {
 public:
  BucketOverlap(const Kernels& kernels, const Program& program, const Plan& plan,
                const Stage& stage);

  /// Each row has a coefficient of the source, or after that one of the target. `add` gets the
  /// target's conjugate times the image's coefficient, for each string that both have.
  void run(Bucket bucket, Workspace& space, Sink& sink,
           const std::function<void(Complex)>& add) const;

 private:
  struct Part {
    /// The step alone, if it can split a term.
    std::optional<Stage> stage;
    /// The cosets of the steps after it, if those are smaller than before.
    std::optional<Partition> later;
    /// For a damping by weight, which no other stage has among its steps.
    std::optional<DampingMap> damping;
  };

  const Kernels& kernels_;
  const Stage& stage_;
  std::vector<Part> parts_;
};

}  // namespace paulium::engine

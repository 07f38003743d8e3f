#pragma once

#include <functional>
#include <vector>

#include "kernels/kernels.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine {

/// Takes a source through a stage with no cut, only to find its overlap with a target.
///
/// After each step, the later ones can still move a string only within a smaller subspace. A term
/// whose coset of that subspace holds no target is forgotten. So a sparse sum stays sparse, however
/// many terms the whole image would have.
class OverlapKernel {
 public:
  OverlapKernel(const Program& program, const Stage& stage);

  /// Each row has a coefficient of the source, or after that one of the target. `add` gets the
  /// target's conjugate times the image's coefficient, for each string that both have.
  void run(Bucket bucket, Workspace& space, Sink& sink,
           const std::function<void(Complex)>& add) const;

 private:
  const Stage& stage_;
  /// For each step, strings whose overlaps with a term have parities that no later step changes.
  std::vector<std::vector<Word>> settled_;
};

}  // namespace paulium::engine

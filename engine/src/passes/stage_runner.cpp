#include "passes/stage_runner.hpp"

#include <numeric>

namespace paulium::engine {
namespace {

class CpuStageRunner final : public StageRunner {
 public:
  explicit CpuStageRunner(Router& router) : router_(router) {}

  Written run(Bins& bins, const StagePass& pass) override {
    const Stage& stage = pass.task.stage;
    const Route route = route_of(pass, bins.shape(), router_);
    if (stage.steps.empty()) return router_.reroute(bins.take_all(), route);

    const std::size_t sums = pass.derivatives != nullptr ? stage.steps.size() * kMostLanes : 0;
    PerWorker<std::vector<Word>> derivatives(router_.run());
    const auto kernel = router_.run().kernels().run_stage;
    Written written = router_.consume(bins, pass.sizes, stage.partition, route,
                                      [&](std::size_t worker, Bucket bucket) {
                                        Workspace& space = router_.workspace(worker);
                                        derivatives[worker].resize(sums);
                                        space.derivatives = derivatives[worker].data();
                                        kernel(pass.task, bucket, space, router_.sink(worker));
                                      });
    derivatives.for_each([&](const std::vector<Word>& lanes) {
      for (std::size_t k = 0; k < lanes.size() / kMostLanes; ++k) {
        if (stage.steps[k].kind != Operation::Kind::rotation) continue;
        Word& sum = (*pass.derivatives)[stage.steps[k].derivative.angle];
        sum = std::accumulate(&lanes[k * kMostLanes], &lanes[k * kMostLanes] + kMostLanes, sum);
      }
    });
    return written;
  }

 private:
  Router& router_;
};

}  // namespace

Route route_of(const StagePass& pass, RowShape shape, Router& router) {
  return {.from = shape,
          .task = &pass.task,
          .partition = &pass.next,
          .bins = router.bins_for(pass.expected_rows, shape)};
}

std::unique_ptr<StageRunner> cpu_stage_runner(Router& router) {
  return std::make_unique<CpuStageRunner>(router);
}

}  // namespace paulium::engine

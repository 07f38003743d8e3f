#include "passes/stage_runner.hpp"

#include <numeric>

namespace paulium::engine {
namespace {

class CpuStageRunner final : public StageRunner {
 public:
  explicit CpuStageRunner(Router& router) : router_(router) {}

  Written run(Bins& bins, const StageTask& task) override {
    const Stage& stage = task.stage;
    const Route route = route_of(task, bins.shape(), router_);
    if (stage.steps.empty()) return router_.reroute(bins.take_all(), route);

    const std::size_t sums = task.derivatives != nullptr ? stage.steps.size() * kLanes : 0;
    PerWorker<std::vector<Word>> derivatives(router_.run());
    const auto kernel = router_.run().kernels().run_stage;
    Written written = router_.consume(bins, task.sizes, stage.partition, route,
                                      [&](std::size_t worker, Bucket bucket) {
                                        Workspace& space = router_.workspace(worker);
                                        derivatives[worker].resize(sums);
                                        space.derivatives = derivatives[worker].data();
                                        kernel(stage, bucket, space, router_.sink(worker));
                                      });
    derivatives.for_each([&](const std::vector<Word>& lanes) {
      for (std::size_t k = 0; k < lanes.size() / kLanes; ++k) {
        if (stage.steps[k].kind != Operation::Kind::rotation) continue;
        Word& sum = (*task.derivatives)[stage.steps[k].derivative.angle];
        sum = std::accumulate(&lanes[k * kLanes], &lanes[k * kLanes] + kLanes, sum);
      }
    });
    return written;
  }

 private:
  Router& router_;
};

}  // namespace

Route route_of(const StageTask& task, RowShape shape, Router& router) {
  return {.from = shape,
          .stage = &task.stage,
          .partition = &task.next,
          .bins = router.bins_for(task.expected_rows, shape)};
}

std::unique_ptr<StageRunner> cpu_stage_runner(Router& router) {
  return std::make_unique<CpuStageRunner>(router);
}

}  // namespace paulium::engine

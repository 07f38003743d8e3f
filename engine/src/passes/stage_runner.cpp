#include "passes/stage_runner.hpp"

namespace paulium::engine {
namespace {

class CpuStageRunner final : public StageRunner {
 public:
  explicit CpuStageRunner(Router& router) : router_(router) {}

  Written run(Bins& bins, const StagePass& pass) override {
    const Stage& stage = pass.task.stage;
    const Route route = route_of(pass, bins.shape(), router_);
    if (stage.steps.empty()) return router_.reroute(bins.take_all(), route);

    const auto kernel = router_.run().kernels().run_stage;
    return router_.consume(
        bins, pass.sizes, stage.partition, route, [&](std::size_t worker, Bucket bucket) {
          kernel(pass.task, bucket, router_.workspace(worker), router_.sink(worker));
        });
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

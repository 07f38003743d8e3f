#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "device/device_store.hpp"
#include "device/thrust/batches.hpp"
#include "device/thrust/transfers.hpp"

namespace paulium::engine {
namespace {

std::size_t least_device_terms() {
  const char* const given = std::getenv("PAULIUM_GPU_TERMS");
  if (given == nullptr || *given == '\0') return device_switches.least_terms.size;
  const std::string_view text = given;
  std::size_t terms = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), terms);
  if (error != std::errc() || end != text.end())
    throw std::invalid_argument("PAULIUM_GPU_TERMS must be a whole number, not " +
                                std::string(text));
  return terms;
}

class ThrustStore final : public DeviceStore {
 public:
  ThrustStore(Router& router, Truncation& truncation)
      : router_(router),
        run_(router.run()),
        truncation_(truncation),
        device_(run_.comm().rank_on_host() % device::Terms::count_devices()) {}

  bool may_run(const Stage& stage, Numbers numbers, std::size_t terms) const override {
    return !stage.steps.empty() && terms >= least_terms_ && covers(stage, numbers);
  }

  bool may_hold(const Stage& stage, Numbers numbers, std::size_t terms) const override {
    // Cuts between stages, and the stages that they see, are worked out on the host.
    if (run_.comm().size() > 1 || truncation_.shortcuts().cuts_between_stages) return false;
    if (!holds_) return terms < outgrown_by_ / 2 && may_run(stage, numbers, terms);
    // A sum near the limit must not go back and forth.
    return stage.steps.size() + stage.tail.size() > 0 && terms > least_terms_ / 4 &&
           covers(stage, numbers);
  }

  Written run(Bins& bins, const StagePass& pass) override {
    const StringTests tests = truncation_.tests_for(pass.task.stage.layout);
    const device::StageInput input{pass.task, truncation_.rule_by_size(), tests, false};
    // A later stage may grow its terms less.
    batch_rows_ = batch_rows_ + std::min(batch_rows_ / 4 + 1, SIZE_MAX - batch_rows_);
    device::Batches batches(router_, terms(), input, batch_rows_);
    Written written = batches.run(bins, pass);
    for (const Tally& tally : batches.dropped) count_dropped(tally);
    run_.stats.device_stages += batches.dropped.empty() ? 0 : 1;
    return written;
  }

  bool holds_terms() const override { return holds_; }

  bool hold(Bins& bins) override {
    const std::vector<RowSpan> spans = bins.spans();
    last_ = {count_rows(spans)};
    holds_ = fits([&] { device::upload(terms(), bins.shape(), spans); });
    if (holds_) bins = Bins(bins.shape(), 1);
    return holds_;
  }

  bool run_held(const StageTask& task) override {
    const StringTests tests = truncation_.tests_for(task.stage.layout);
    return fits([&] {
      last_ = terms_->run({task, truncation_.rule_by_size(), tests, true}, [&] { run_.poll(); });
      count_dropped(last_.dropped);
      ++run_.stats.device_stages;
    });
  }

  Census census(std::size_t words) const override {
    Census census{{{last_.terms}, last_.terms}, last_.support};
    census.support.resize(words);
    return census;
  }

  double expectation(const Layout& layout, const ProductState& state) override {
    return terms_->expectation({layout, state}).value();
  }

  Written copy(Route route) override { return device::download(*terms_, router_, route); }

  void forget_terms() override {
    if (std::exchange(holds_, false)) terms_->reset(1, 0);
  }

 private:
  bool covers(const Stage& stage, Numbers numbers) const {
    // The CPU counts doomed cosets before their stage, which leaves it another share of the budget.
    if (run_.options().max_error && truncation_.shortcuts().small_terms_vanish) return false;
    return numbers == Numbers::real &&
           device::StageInput::covers(stage, truncation_.tests_for(stage.layout));
  }

  /// A run that stays small never starts the device.
  device::Terms& terms() {
    if (!terms_) terms_ = device::Terms::on_device(device_);
    device_switches.least_terms.note();
    return *terms_;
  }

  template <class Work>
  bool fits(Work work) {
    try {
      return work(), true;
    } catch (const device::DeviceFull&) {
      ++device::counts.overflows;
      outgrown_by_ = last_.terms;
      return false;
    }
  }

  void count_dropped(const Tally& unscaled) {
    Tally tally = unscaled;
    tally.scale = truncation_.new_tally().scale;
    truncation_.dropped.add(tally.total());
  }

  Router& router_;
  Run& run_;
  Truncation& truncation_;
  int device_;
  std::size_t least_terms_ = least_device_terms();
  std::unique_ptr<device::Terms> terms_;
  bool holds_ = false;
  device::StageResult last_;
  /// The terms of the last stage that did not fit whole, and about the rows of a batch that does.
  std::size_t outgrown_by_ = SIZE_MAX;
  std::atomic<std::size_t> batch_rows_ = SIZE_MAX;
};

}  // namespace

std::unique_ptr<DeviceStore> open_device(Router& router, Truncation& truncation) {
  if (router.run().options().device == Device::cpu) return nullptr;
  return std::make_unique<ThrustStore>(router, truncation);
}

}  // namespace paulium::engine

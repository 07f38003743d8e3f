// nvcc compiles this file for a GPU. For tests, the C++ compiler does, on Thrust's oneTBB back end.
#include "device/thrust/terms.hpp"

#include "device/thrust/stage_run.hpp"

namespace paulium::engine::device {
namespace {

class ThrustTerms final : public Terms {
 public:
  explicit ThrustTerms(int device) : queue_(device) {}

  std::size_t words() const override { return held_.rows.words; }
  std::size_t rows() const override { return held_.count; }

  void reset(std::size_t words, std::size_t rows) override {
    queue_.enter();
    held_ = {};
    if (rows == 0) return;
    held_ = Columns(queue_, words, rows);
    held_.count = static_cast<Index>(rows);
  }

  void write(std::size_t first, std::size_t count, const Word* columns) override {
    queue_.enter();
    for (std::size_t w = 0; w <= words(); ++w)
      queue_.write(column(w) + first, columns + w * count, count);
  }

  void read(std::size_t first, std::size_t count, Word* columns) override {
    queue_.enter();
    for (std::size_t w = 0; w <= words(); ++w)
      queue_.read(columns + w * count, column(w) + first, count);
  }

  StageResult run(const StageInput& input, const std::function<void()>& poll) override {
    queue_.enter();
    StageRun stage(queue_, input);
    stage.run_rounds(held_, growth_, poll);
    StageResult result = stage.end(held_);
    const double grown = static_cast<double>(held_.count) / std::max<Index>(stage.terms_before, 1);
    // Layers of two kinds often take turns, so the larger growth is forgotten slowly.
    growth_ = std::clamp(std::max(1.1 * grown, 0.9 * growth_), kLeastGrowth, kMostGrowth);
    return result;
  }

  ExactSum expectation(const StateInput& input) override {
    queue_.enter();
    Queue::Array<Word> tables;
    const StateView state =
        queue_.write_packed(tables, [&](Packer& packer) { return input.pack(packer, words()); });
    static_assert(Columns::kMostRows / Measuring::kStripes < ExactSum::kCarryEvery);
    std::vector<ExactSum::Digits> stripes(Measuring::kStripes);
    const auto sums = queue_.zeros<ExactSum::Digits>(stripes.size());
    queue_.for_each(Measuring{state, held_.rows, sums.get()}, held_.count);
    queue_.read(stripes.data(), sums.get(), stripes.size());
    ExactSum sum;
    for (const ExactSum::Digits& stripe : stripes) sum.add(ExactSum(stripe));
    return sum;
  }

 private:
  static constexpr double kLeastGrowth = 1.25;
  static constexpr double kMostGrowth = 3;

  Word* column(std::size_t w) const { return &held_.rows.string(0)[w]; }

  Queue queue_;
  Columns held_;
  /// The rows that a stage is expected to need for each term.
  double growth_ = 2;
};

}  // namespace

int Terms::count_devices() { return BackEnd::count_devices(); }

std::unique_ptr<Terms> Terms::on_device(int device) {
  return std::make_unique<ThrustTerms>(device);
}

}  // namespace paulium::engine::device

#include "sums/measures.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/strings/strings.hpp"
#include "paulium/transport/collectives.hpp"
#include "rules/weigher.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/agreement.hpp"
#include "sums/basis.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace engine {
namespace {

/// A power of two near the largest coefficient of all ranks.
double unit_of(Run& run, const Terms& terms) {
  double largest = 0;
  fold_rows(run, terms, 0.0, [&](double& most, const Word* row) {
    const Complex value = coefficient(row, terms.shape);
    most = std::max({most, std::abs(value.real()), std::abs(value.imag())});
  }).for_each([&](double most) { largest = std::max(largest, most); });
  largest = transport::reduced(run.comm(), largest, transport::Reduction::max);
  return std::isnormal(largest) ? std::exp2(std::logb(largest)) : 0x1p-1000;
}

double square(const Word* row, RowShape shape, double unit) {
  const Complex value = coefficient(row, shape) / unit;
  return value.real() * value.real() + value.imag() * value.imag();
}

/// The shares of the squared norm in `count` cells. `cells(row, add)` calls `add` with each cell
/// that a row counts in.
template <class Cells>
std::vector<double> shares(Run& run, const PauliSum& sum, std::size_t count, Cells cells) {
  const Terms& terms = *sum.data().terms;
  const Norm norm = norm_of(run, terms);
  std::vector<ExactSum> totals(count);
  fold_rows(run, terms, totals, [&](std::vector<ExactSum>& part, const Word* row) {
    const double size = square(row, terms.shape, norm.unit);
    cells(row, [&](std::size_t cell) { part[cell].add(size); });
  }).for_each([&](const std::vector<ExactSum>& part) {
    for (std::size_t cell = 0; cell < count; ++cell) totals[cell].add(part[cell]);
  });
  std::vector<double> result;
  for (ExactSum& total : totals) {
    total.add_other_ranks(run.comm());
    result.push_back(sum.size() > 0 ? total.value() / norm.squares : 0);
  }
  return result;
}

double strings_in(const Orbits* orbits, const Word* row, std::size_t words) {
  return orbits != nullptr ? orbits->orbit_size(row, words) : 1;
}

/// Looks each row of `scanned` up in `whole`, which every rank has.
Complex overlap_by_lookup(const Run& outer, const PauliSum& whole, const PauliSum& scanned,
                          const Orbits* orbits) {
  Run run({.threads = outer.options().threads}, scanned.comm());
  const SumData& table = whole.data();
  const SumData& data = scanned.data();
  const Relayout there(data.layout, table.layout);
  const Relayout back(table.layout, data.layout);
  const Strings<0> strings(data.layout.words());
  auto parts =
      fold_rows(run, *data.terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
        thread_local std::vector<Word> string;
        string.resize(table.layout.words() + strings.words());
        there(row, string.data());
        const Word* match = find_row(table, string.data());
        if (match == nullptr) return;
        // Letters on qubits that the other lacks were lost on the way there.
        back(match, string.data());
        if (strings.difference(string.data(), row) != 0) return;
        sum.add(strings_in(orbits, row, strings.words()) *
                times(std::conj(coefficient(match, table.terms->shape)),
                      coefficient(row, data.terms->shape)));
      });
  return total(run, parts);
}

/// Brings equal strings together, with a's coefficient in the first two doubles and b's in the
/// rest.
Complex overlap_by_exchange(Run& run, const PauliSum& a, const PauliSum& b, const Orbits* orbits) {
  const Layout layout = orbits != nullptr ? orbits->layout() : common_layout(run, a, b);
  const std::size_t words = layout.words();
  Router router(run);
  Shuffle shuffle{.shape = {words, Numbers::two_complex},
                  .rows = a.size() + b.size(),
                  .kernel = run.kernels().merge};
  bool second = false;
  shuffle.edit = place_coefficients(words, second);
  const Terms joined = shuffle(router, [&] {
    write_share(router, a, layout);
    second = true;
    write_share(router, b, layout);
  });
  auto parts =
      fold_rows(run, joined, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
        const Complex product = times(std::conj(coefficient(row, {words, Numbers::complex})),
                                      coefficient(row, {words + 2, Numbers::complex}));
        if (product != 0.0) sum.add(strings_in(orbits, row, words) * product);
      });
  return total(run, parts);
}

}  // namespace

Norm norm_of(Run& run, const Terms& terms, const Orbits* orbits, bool with_identity) {
  const double unit = unit_of(run, terms);
  auto parts = fold_rows(run, terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
    if (with_identity || weight_of(row, terms.shape.words) > 0)
      sum.re.add(strings_in(orbits, row, terms.shape.words) * square(row, terms.shape, unit));
  });
  return {total(run, parts).real(), unit};
}

Sizes sizes_of(Run& run, const PauliSum& op) {
  struct Part {
    ExactSum sum;
    double largest = 0;
    /// The number of terms, and the sum of their exponents.
    std::array<std::int64_t, 2> counts{};
  };
  const Terms& terms = *op.data().terms;
  const auto size_unless_identity = [&](const Word* row) {
    return weight_of(row, terms.shape.words) > 0 ? size_of(row, terms.shape) : 0;
  };
  Part all;
  fold_rows(run, terms, Part{}, [&](Part& part, const Word* row) {
    const double size = size_unless_identity(row);
    if (size == 0) return;
    part.sum.add(size);
    part.largest = std::max(part.largest, size);
    part.counts = {part.counts[0] + 1, part.counts[1] + std::ilogb(size)};
  }).for_each([&](const Part& part) {
    all.sum.add(part.sum);
    all.largest = std::max(all.largest, part.largest);
    all.counts = {all.counts[0] + part.counts[0], all.counts[1] + part.counts[1]};
  });
  all.sum.add_other_ranks(op.comm());
  transport::all_reduce(op.comm(), all.counts, transport::Reduction::sum);
  const double largest = transport::reduced(op.comm(), all.largest, transport::Reduction::max);
  if (largest == 0) return {};

  ExactSum squares;
  fold_rows(run, terms, squares, [&](ExactSum& part, const Word* row) {
    part.add(size_unless_identity(row) / largest * (size_unless_identity(row) / largest));
  }).for_each([&](const ExactSum& part) { squares.add(part); });
  squares.add_other_ranks(op.comm());
  return {largest, std::ldexp(1.0, static_cast<int>(all.counts[1] / all.counts[0])),
          largest * std::sqrt(squares.value()), all.sum.value()};
}

std::vector<std::array<double, 4>> site_weights_of(Run& run, const PauliSum& sum) {
  const auto qubits = sum.data().layout.qubits();
  const Layout slots = Layout::identity(qubits.size());
  const auto found = shares(run, sum, 4 * qubits.size(), [&](const Word* row, auto add) {
    slots.for_each_letter(
        row, [&](Slot slot, Letter letter) { add(4 * slot + static_cast<unsigned>(letter)); });
  });
  std::vector<std::array<double, 4>> result(sum.num_qubits(), {sum.size() > 0 ? 1.0 : 0.0});
  for (Slot slot = 0; slot < qubits.size() && sum.size() > 0; ++slot) {
    if (qubits[slot] >= sum.num_qubits()) continue;
    const double* share = &found[4 * std::size_t{slot}];
    result[qubits[slot]] = {std::max(0.0, 1 - (share[1] + share[2] + share[3])), share[1], share[3],
                            share[2]};
  }
  return result;
}

Complex overlap_of(Run& run, const PauliSum& a, const PauliSum& b, const Orbits* orbits) {
  if (b.size() < a.size()) return std::conj(overlap_of(run, b, a, orbits)) + Complex();
  if (a.data().budget) {
    Run within(
        {.max_memory = a.data().budget, .threads = run.options().threads, .spill = a.data().spill},
        run.comm());
    return overlap_by_exchange(within, a, b, orbits);
  }
  if (a.comm().size() == 1 || !speed_switches.exchanged_overlap.reached_by(a.size()))
    return overlap_by_lookup(run, a.gather(), b, orbits);
  return overlap_by_exchange(run, a, b, orbits);
}

}  // namespace engine

using namespace engine;

Complex PauliSum::trace() const {
  // A scan, where a lookup would build an index.
  return PauliSum("I").with_width({}).overlap(*this);
}

double PauliSum::norm(double order) const {
  return comm().together([&] {
    if (order != 1 && order != 2 && order != INFINITY)
      throw BadArgument("order", " must be 1, 2 or infinite");
    agree_on("norm", *this, order);
    Run run(comm());
    const Terms& terms = *data_->terms;
    if (order == 2) return norm_of(run, terms).value();
    if (order == INFINITY) return size() > 0 ? std::abs(largest(1).terms()[0].coefficient) : 0;
    auto parts = fold_rows(
        run, terms, ExactComplexSum{},
        [&](ExactComplexSum& sum, const Word* row) { sum.re.add(size_of(row, terms.shape)); });
    return total(run, parts).real();
  });
}

Complex PauliSum::overlap(const PauliSum& other) const {
  const Comm ranks = common_comm(comm(), other.comm());
  return ranks.together([&] {
    common_width(width(), other.width());
    Run run(ranks);
    Agreement(run, "overlap").add("operators", *this, other).check();
    return overlap_of(run, *this, other);
  });
}

std::vector<double> PauliSum::weight_distribution(Weight weight) const {
  return comm().together([&] {
    Run run(comm());
    agree_on("weight_distribution", *this, weight);
    const Weigher weigher(weight, data_->layout);
    // Only the weights that occur get a cell, because Majorana weights can be far above the slots.
    const std::size_t weights = (weight == Weight::majorana ? 2 : 1) * num_qubits() + 1;
    std::vector<Word> occurs(weights / 64 + 1);
    fold_rows(run, *data_->terms, occurs, [&](std::vector<Word>& bits, const Word* row) {
      const std::size_t found = weigher(row);
      bits[found / 64] |= Word{1} << found % 64;
    }).for_each([&](const std::vector<Word>& bits) {
      for (std::size_t w = 0; w < bits.size(); ++w) occurs[w] |= bits[w];
    });
    transport::all_reduce(comm(), occurs, transport::Reduction::bit_or);
    std::vector<std::size_t> cells;
    for (std::size_t k = 0; k < weights; ++k) {
      if ((occurs[k / 64] >> k % 64 & 1) != 0) cells.push_back(k);
    }
    const auto found = shares(run, *this, cells.size(), [&](const Word* row, auto add) {
      add(std::lower_bound(cells.begin(), cells.end(), weigher(row)) - cells.begin());
    });
    std::vector<double> result(weights);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) result[cells[cell]] = found[cell];
    return result;
  });
}

std::vector<std::array<double, 4>> PauliSum::site_weights() const {
  return comm().together([&] {
    agree_on("site_weights", *this);
    Run run(comm());
    return site_weights_of(run, *this);
  });
}

}  // namespace paulium

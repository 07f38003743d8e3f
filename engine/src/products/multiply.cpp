// A product takes one of two ways, chosen by the factors alone so that its bits do not depend on
// the ranks or on `max_memory`. If both factors are small beside the work, every rank gets both and
// accumulates its own classes of the result. Otherwise the smaller factor becomes a map on the
// larger one's rows.
#include <algorithm>
#include <bit>
#include <numeric>

#include "passes/filter.hpp"
#include "paulium/engine/algebra.hpp"
#include "paulium/engine/option_table.hpp"
#include "paulium/transport/collectives.hpp"
#include "products/product_cut.hpp"
#include "products/superoperator.hpp"
#include "sums/agreement.hpp"
#include "sums/canonical_order.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace engine {
namespace {

/// For each bit of a row, how many terms have it.
std::vector<std::size_t> bit_counts(Run& run, const PauliSum& sum, const Layout& layout) {
  const Relayout relayout(sum.data().layout, layout);
  std::vector<std::size_t> counts(64 * layout.words());
  std::vector<Word> string(layout.words());
  for_each_row(*sum.data().terms, [&](const Word* row) {
    relayout(row, string.data());
    for (std::size_t w = 0; w < string.size(); ++w) {
      for (Word rest = string[w]; rest != 0; rest &= rest - 1) ++counts[64 * w + lowest_bit(rest)];
    }
  });
  run.poll();
  transport::all_reduce(sum.comm(), counts, transport::Reduction::sum);
  return counts;
}

bool few_pairs_overlap(Run& run, const PauliSum& a, const PauliSum& b, const Layout& layout) {
  const auto left = bit_counts(run, a, layout);
  const auto right = bit_counts(run, b, layout);
  double overlaps = 0;
  for (std::size_t bit = 0; bit < left.size(); ++bit) {
    overlaps += static_cast<double>(left[bit]) * static_cast<double>(right[bit ^ 32]);
  }
  return 8 * overlaps < static_cast<double>(a.size()) * static_cast<double>(b.size());
}

ClassedRows classed(Run& run, const PauliSum& sum, const Layout& layout, const LinearHash& hash,
                    double scale) {
  const PauliSum whole = sum.gather();
  const SumData& data = whole.data();
  const RowShape shape{layout.words(), Numbers::complex};
  const Relayout relayout(data.layout, layout);
  require_memory(2 * data.size * shape.bytes());
  std::vector<Word> rows(data.size * shape.stride());
  Word* to = rows.data();
  for (const Word* row : sorted_rows(run, data.layout, *data.terms)) {
    relayout(row, to);
    set_coefficient(to, shape, scale * coefficient(row, data.terms->shape));
    to += shape.stride();
  }
  return {rows, hash};
}

Terms product_by_classes(Router& router, const PauliSum& a, const PauliSum& b, const Layout& layout,
                         Pairing pairing, double scale, bool square, ProductCut& cut) {
  Run& run = router.run();
  const std::size_t classes =
      std::min(a.size() * b.size() / method_switches.class_pairs.size, b.size() / 2);
  const LinearHash hash(layout.words(), std::bit_width(classes / 2));
  // Threads take a while to start. They can do that while the factors are sorted.
  if (hash.classes() > 1 && method_switches.class_pairs.note())
    run.parallel(run.threads(), [](std::size_t, std::size_t) {});
  // A factor is gathered, sorted and listed twice.
  run.memory.require_room(
      "the factors of the product",
      4 * (a.size() + b.size()) * RowShape{layout.words(), Numbers::complex}.bytes());
  const ClassedRows left = classed(run, a, layout, hash, scale);
  const ClassedRows right = classed(run, b, layout, hash, 1);
  const FactorPair factors{left, right, pairing, square};
  const bool real = a.is_real() && b.is_real() && pairing == Pairing::commuting;
  const std::size_t ranks = run.comm().size();
  const std::size_t rank = run.comm().rank();
  const Route route{.from = {layout.words(), real_or_complex(real)},
                    .uncut = run.options().threshold > 0 ? &layout : nullptr};
  // Under `max_memory` the classes go in rounds, and what they have made is cut after each.
  const double bytes = static_cast<double>(a.size()) * static_cast<double>(b.size()) *
                       static_cast<double>(route.from.bytes()) /
                       static_cast<double>(hash.classes());
  const auto limit = run.options().max_memory;
  const std::size_t each = (hash.classes() + ranks - 1) / ranks;
  const std::size_t in_round =
      limit ? static_cast<std::size_t>(static_cast<double>(*limit) / 8 / (bytes + 1)) + 1 : each;
  const auto after_round = cut.while_merging(false);
  Terms terms{route.from};
  for (std::size_t first = 0; first < each; first += in_round) {
    const auto work = [&] {
      run.parallel(std::min(in_round, each - first), [&](std::size_t worker, std::size_t k) {
        const std::size_t target = (first + k) * ranks + rank;
        if (target >= hash.classes()) return;
        run.kernels().multiply_class(factors, static_cast<std::uint32_t>(target),
                                     router.workspace(worker), router.sink(worker));
      });
    };
    append(terms.blocks, router.pass(route, work).bins.take_all().blocks);
    after_round(terms);
  }
  return terms;
}

/// Frees the blocks as it goes.
Terms times_i(Run& run, Terms real) {
  const RowShape shape{real.shape.words, Numbers::complex};
  return map_rows(run, real.blocks, real.shape, shape, [&](const Word* row, Word* to) {
    std::copy_n(row, shape.words, to);
    set_coefficient(to, shape, {0, as_double(row[shape.words])});
    return true;
  });
}

RawSum product_by_actions(Router& router, const PauliSum& a, const PauliSum& b, Pairing pairing,
                          double scale, ProductCut& cut) {
  const bool on_left = a.size() < b.size();
  const PauliSum& small = on_left ? a : b;
  // QP is PQ, or -PQ if they anticommute.
  if (on_left && pairing == Pairing::anticommuting) scale = -scale;
  // A commutator of real sums is imaginary. Made real, it takes less memory until the end.
  const bool imaginary = pairing == Pairing::anticommuting && a.is_real() && b.is_real();
  Superoperator map = Superoperator::times(small, pairing, imaginary ? Complex(0, -scale) : scale);
  if (on_left && pairing == Pairing::all) {
    map = Superoperator::times(small, Pairing::commuting, scale);
    const Superoperator rest = Superoperator::times(small, Pairing::anticommuting, -scale);
    map.actions.insert(map.actions.end(), rest.actions.begin(), rest.actions.end());
    map.real = false;
  }
  const Image image{map, on_left ? b : a};
  RawSum raw = add_images(router, {&image, 1}, nullptr, cut.while_merging(true));
  if (imaginary) raw.terms = times_i(router.run(), std::move(raw.terms));
  return raw;
}

PauliSum product(Run& run, const PauliSum& a, const PauliSum& b, Pairing pairing, double scale,
                 Outcome* dropped) {
  const Width width = common_width(a.width(), b.width());
  Truncation truncation(run.options());
  Router router(run, truncation);
  ProductCut cut(run, truncation);
  RawSum raw{common_layout(run, a, b), {}};

  const bool square = pairing != Pairing::anticommuting && a.size() == b.size() && a == b;
  // In a square, the pairs that anticommute cancel. Leaving them out leaves no rounding behind.
  if (square) pairing = Pairing::commuting;
  SizeSwitch& lopsided = method_switches.lopsided_product;
  if ((std::max(a.size(), b.size()) / lopsided.size > std::min(a.size(), b.size()) &&
       lopsided.note()) ||
      (pairing == Pairing::anticommuting && few_pairs_overlap(run, a, b, raw.layout))) {
    raw = product_by_actions(router, a, b, pairing, scale, cut);
  } else {
    raw.terms = product_by_classes(router, a, b, raw.layout, pairing, scale, square, cut);
  }
  PauliSum result = cut.finish(std::move(raw), width);
  if (dropped != nullptr) *dropped = outcome_of(run, truncation);
  return result;
}

PauliSum checked_product(const char* call, const PauliSum& a, const PauliSum& b, Pairing pairing,
                         double scale, const Options& options, Outcome* dropped = nullptr) {
  const Comm comm = common_comm(common_comm(a.comm(), b.comm()), options.comm);
  return comm.together([&] {
    check_options(call, options);
    Run run(options, comm);
    Agreement(run, call).add("operators", a, b).add_options().check();
    run.end_if_only_checking();
    return product(run, a, b, pairing, scale, dropped);
  });
}

}  // namespace
}  // namespace engine

using engine::Pairing;

PauliSum multiply(const PauliSum& a, const PauliSum& b, const Options& options) {
  return engine::checked_product("multiply", a, b, Pairing::all, 1, options);
}

PauliSum commutator(const PauliSum& a, const PauliSum& b, const Options& options) {
  return engine::checked_product("commutator", a, b, Pairing::anticommuting, 2, options);
}

PauliSum anticommutator(const PauliSum& a, const PauliSum& b, const Options& options) {
  return engine::checked_product("anticommutator", a, b, Pairing::commuting, 2, options);
}

PauliSum multiply_reporting(const PauliSum& a, const PauliSum& b, const Options& options,
                            Outcome& dropped) {
  return engine::checked_product("multiply", a, b, Pairing::all, 1, options, &dropped);
}

PauliSum commutator_reporting(const PauliSum& a, const PauliSum& b, const Options& options,
                              Outcome& dropped) {
  return engine::checked_product("commutator", a, b, Pairing::anticommuting, 2, options, &dropped);
}

PauliSum anticommutator_reporting(const PauliSum& a, const PauliSum& b, const Options& options,
                                  Outcome& dropped) {
  return engine::checked_product("anticommutator", a, b, Pairing::commuting, 2, options, &dropped);
}

PauliSum PauliSum::tensor(const PauliSum& other) const {
  const Width both{Width::exactly(num_qubits() + other.num_qubits()).qubits, other.width().fixed};
  std::vector<Qubit> qubits(other.data_->layout.qubits().begin(),
                            other.data_->layout.qubits().end());
  for (Qubit& qubit : qubits) {
    if (qubit != engine::Layout::kFree) qubit += static_cast<Qubit>(num_qubits());
  }
  return multiply(engine::relabelled(*this, both, data_->layout),
                  engine::relabelled(other, both, engine::Layout(qubits)));
}

PauliSum power(const PauliSum& op, std::size_t exponent, const Options& options) {
  const Comm comm = engine::common_comm(op.comm(), options.comm);
  comm.together([&] {
    check_options("power", options);
    engine::Run run(comm);
    engine::Agreement(run, "power").add("operators", op).add("exponents", exponent).check();
  });
  // Powers of one operator commute, so their pairs that anticommute cancel.
  const auto times = [&](const PauliSum& a, const PauliSum& b) {
    return engine::checked_product("power", a, b, Pairing::commuting, 1, options);
  };
  const PauliSum one = PauliSum("I").with_width(op.width());
  if (exponent < 2) return times(exponent == 0 ? one : op, one);
  if (engine::method_switches.squared_power.reached_by(exponent)) {
    const PauliSum half = power(op, exponent / 2, options);
    return exponent % 2 == 0 ? times(half, half) : times(times(half, half), op);
  }
  PauliSum result = op;
  for (std::size_t k = 1; k < exponent; ++k) result = times(result, op);
  return result;
}

}  // namespace paulium

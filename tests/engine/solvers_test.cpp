// Solvers and series, against the term-by-term reference and closed forms.
#include "support/reference.hpp"

namespace paulium::test {
namespace {

double squared_norm(const LabelledTerms& terms) {
  double sum = 0;
  for (const auto& [label, value] : terms) sum += std::norm(value);
  return sum;
}

/// exp(factor · map) on the terms, by a Taylor series that is far too long.
template <class Map>
LabelledTerms exponential(LabelledTerms term, Complex factor, Map map) {
  LabelledTerms sum = term;
  for (int order = 1; order < 60; ++order) {
    term = map(term);
    for (auto& [label, value] : term) sum[label] += value *= factor / static_cast<double>(order);
  }
  return sum;
}

}  // namespace

TEST(Solvers, MomentsAndLanczosFollowNestedCommutators) {
  Random random(1);
  const PauliSum h = random.sum(4, 3, 8, false);
  const PauliSum op = random.sum(4, 2, 3, false);
  LabelledTerms nested = labelled(op, 4);
  const double first = squared_norm(nested);
  const std::vector<double> mu = moments(h, op, 4).values;
  for (const double moment : mu) {
    nested = reference_product(labelled(h, 4), nested, -1);
    EXPECT_NEAR(moment * first / squared_norm(nested), 1, 1e-12);
  }
  const std::vector<double> b = lanczos(h, op, 2).b;
  EXPECT_NEAR(b[0] * b[0], mu[0], 1e-12);
  EXPECT_NEAR(b[1] * b[1], mu[1] / mu[0] - mu[0], 1e-11);
}

TEST(Solvers, ASymmetryChangesNoTraceOrCoefficient) {
  const PauliSum h = models::ising(lattices::chain(5, true), 1, 1.05, 0.5);
  LabelledTerms fourth = reference_product(labelled(h, 5), labelled(h, 5));
  fourth = reference_product(fourth, fourth);
  const PauliSum field("X0 + X1 + X2 + X3 + X4");
  const Lanczos plain = lanczos(h, field, 6, {}, {.threshold = 0.02});
  const Lanczos by_orbit = lanczos(h, field, 6, Translation({5}), {.threshold = 0.02});
  EXPECT_NEAR(trace_power(h, 4).value.real(), fourth.at("IIIII").real(), 1e-10);
  EXPECT_NEAR(trace_power(h, 4, Translation({5})).value.real(), fourth.at("IIIII").real(), 1e-10);
  EXPECT_NEAR(by_orbit.b.back(), plain.b.back(), 1e-12);
  EXPECT_NEAR(by_orbit.error_bound.back(), plain.error_bound.back(), 1e-12);
  EXPECT_GT(plain.error_bound.back(), 0);
}

TEST(Solvers, EvolveAndThermalFollowTheExponential) {
  Random random(2);
  const PauliSum h = random.sum(3, 3, 6, false);
  const PauliSum op = random.sum(3, 2, 3, false);
  const LabelledTerms terms = labelled(h, 3);
  const std::vector<double> times{0.3, 1};
  const Series evolved = evolve(op, h, times, {.overlaps = {PauliSum("ZII")}});
  const Thermal warm = thermal(h, times, {&h, 1});
  for (std::size_t k = 0; k < times.size(); ++k) {
    LabelledTerms exact = exponential(labelled(op, 3), {0, times[k]}, [&](const auto& term) {
      return reference_product(terms, term, -1);
    });
    EXPECT_NEAR(evolved.overlaps[k][0].real(), exact["ZII"].real(), 1e-8);
    if (k == 1) {
      EXPECT_TRUE(agree(labelled(evolved.op, 3), exact, 1e-8, false));
    }
    const LabelledTerms rho = exponential(
        {{"III", 1}}, -times[k], [&](const auto& term) { return reference_product(terms, term); });
    const double trace = rho.at("III").real();
    EXPECT_NEAR(warm.log_z[k], std::log(trace), 1e-10);
    EXPECT_NEAR(warm.values[k][0].real(), reference_product(terms, rho).at("III").real() / trace,
                1e-10);
  }
}

TEST(Solvers, AJumpDampsAtItsRate) {
  const std::vector<double> times{0.5, 2};
  const Series series =
      evolve("Z0", PauliSum(), times, {.jumps = {PauliSum("0.5 X0 + 0.5j Y0")}, .state = "1"});
  for (std::size_t k = 0; k < times.size(); ++k) {
    EXPECT_NEAR(series.values[k].real(), 1 - 2 * std::exp(-times[k]), 1e-8);
  }
}

TEST(Series, EachStepMatchesTheReference) {
  Random random(3);
  const PauliSum op = random.sum(5, 2, 4, true);
  const Circuit step = random.with_channels(random.circuit(5, 12, 0.5), Random::kAndDamping, 4);
  const Options options{.threshold = 5e-3, .reorder = false};
  std::vector<PauliSum> seen;
  const auto keep = [&](std::size_t /*time*/, const PauliSum& now) { seen.push_back(now); };
  const Series series = time_series(op, step, 4, {.overlaps = {op}, .callback = keep}, options);
  for (std::size_t time = 0; time <= 4; ++time) {
    const Reference expected = reference_propagate(op, step * time, options);
    EXPECT_TRUE(agree(labelled(seen[time], 5), expected.terms));
    EXPECT_NEAR(series.error_bound[time], expected.error_bound, 1e-12);
    EXPECT_EQ(series.values[time], seen[time].expectation());
    EXPECT_EQ(series.overlaps[time][0], op.overlap(seen[time]));
  }
  EXPECT_GT(series.error_bound.back(), 0);
}

}  // namespace paulium::test

// A new rule is a function and its registration. Nothing else in the engine knows of these.
#include <algorithm>

#include "paulium/transport/loopback.hpp"
#include "rules/registry.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"

namespace paulium::test {
namespace {

using engine::Judge;
using engine::Layout;
using engine::StringProperty;
using engine::StringRule;

/// Drops the strings that have a Y on qubit 1.
std::optional<StringRule> no_y_rule(const Options& /*options*/) {
  return StringRule{{.reads_size = false, .enlarges = false}, [](const Layout& layout) -> Judge {
                      return [layout](const Word* string, double /*size*/) {
                        return layout.unpack(string)[1] == Letter::Y ? 0 : 1;
                      };
                    }};
}
double no_y(const std::string& label, double /*size*/) { return label[1] == 'Y' ? 0 : 1; }

/// Heavy terms must be larger to be kept, and the small ones that are kept grow to a floor.
double floor_factor(std::size_t weight, double size) {
  constexpr double kFloor = 0.05;
  if (size < 0.011 * static_cast<double>(weight)) return 0;
  return size < 0.999 * kFloor ? kFloor / size : 1;
}
std::optional<StringRule> floor_rule(const Options& /*options*/) {
  return StringRule{{.reads = StringProperty::support}, [](const Layout& layout) -> Judge {
                      return [words = layout.words()](const Word* string, double size) {
                        return floor_factor(engine::weight_of(string, words), size);
                      };
                    }};
}
double with_floor(const std::string& label, double size) {
  return floor_factor(label.size() - std::count(label.begin(), label.end(), 'I'), size);
}

class Registration {
 public:
  explicit Registration(engine::RuleMaker make) { engine::registered_rules().push_back(make); }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() { engine::registered_rules().pop_back(); }
};

void expect_rule_after_every_gate(const ExtraRule& rule, const Comm& comm = {}) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t qubits = seed == 7 ? 40 : 5;
    const Circuit clean = random.layers(qubits, 1, 0.5) + random.circuit(qubits, 20, 0.5);
    const std::size_t kinds = seed % 3 == 1 ? Random::kPauliNoise : Random::kEveryChannel;
    Options options = written_order(seed, 2e-3);
    options.comm = comm;
    if (seed >= 6) options.max_weight = 4;
    expect_reference(random.sum(qubits, 3, 10, seed % 2 == 1),
                     seed % 3 == 0 ? clean : random.with_channels(clean, kinds, 4), options, rule);
  }
}

}  // namespace

TEST(Rules, OneOnLettersActsAfterEveryGate) {
  const Registration registration(no_y_rule);
  expect_rule_after_every_gate(no_y);
  transport::run_loopback(2, [](const Comm& comm) { expect_rule_after_every_gate(no_y, comm); });
}

TEST(Rules, OneThatResizesTermsTurnsOffTheShortcutsThatItMust) {
  const Registration registration(floor_rule);
  const ShrunkSwitches shrunk{{&method_switches.shortcut_terms, 1}};
  expect_rule_after_every_gate(with_floor);
}

TEST(Rules, ProductsAndSolversUseThemToo) {
  const Registration registration(no_y_rule);
  EXPECT_TRUE(multiply("X0 + X1", "Z1") == PauliSum("X0 Z1"));
  const std::vector<double> times{0.1};
  const Series series = evolve("Z1", "X1", times);
  EXPECT_EQ(series.op.size(), 1U);
  EXPECT_NEAR(series.op.overlap("Z1").real(), std::cos(0.2), 0.02);
  EXPECT_GT(series.error_bound[0], std::sin(0.2));
}

TEST(Rules, AWeightLimitIsNotRefusedForTheTermsThatItDrops) {
  Circuit star(41);
  for (int q = 1; q <= 40; ++q) star.rzz(0.3, {0, q});
  EXPECT_EQ(propagate("X0", star, {.max_weight = 3}).op.size(), 1 + 40 + 40 * 39 / 2);
}

TEST(Rules, ATangentIsNotPartOfATermsSize) {
  EXPECT_EQ(gradient("Z0", Circuit(1).rx(0, 0), "0", {}, {.max_terms = 1}).value, 1);
  const Gradient both = gradient("Z0", Circuit(1).rx(0, 0), "r", {}, {.max_terms = 1});
  EXPECT_NEAR(both.gradient[0], 1, 1e-12);
  Circuit star(8);
  for (int q = 1; q < 8; ++q) star.rxx(0, {0, q});
  const Gradient light = gradient("Z0", star, "0", {}, {.max_weight = 1});
  EXPECT_EQ(light.value, 1);
  EXPECT_EQ(light.error_bound, 0);
}

}  // namespace paulium::test

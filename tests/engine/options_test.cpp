// The calls and options that only C++ has. tests/python/test_options.py has the rest of the table.
#include <map>
#include <set>

#include "support/reference.hpp"

namespace paulium::test {
namespace {

using Call = std::function<void(const Options&)>;

std::map<std::string_view, Call> every_call() {
  static const PauliSum op("Z0 + 0.5 X0 X1");
  static const Circuit circuit = Circuit(2).rx(0.3, 0).rzz(0.2, {0, 1});
  static const std::vector<double> numbers{0.1};
  static const std::vector<PauliSum> ops{"Y0"};
  static const std::vector<State> states{State("0")};
  using O = const Options&;
  return {
      {"propagate", [](O o) { propagate(op, circuit, o); }},
      {"expectation", [](O o) { expectation(op, circuit, "0", o); }},
      {"expectations", [](O o) { expectations(ops, circuit, states, o); }},
      {"time_series", [](O o) { time_series(op, circuit, 2, {.state = std::nullopt}, o); }},
      {"time_profile", [](O o) { time_profile(ops, circuit, 2, "0", o); }},
      {"converge", [](O o) { converge(op, circuit, numbers, "0", o); }},
      {"estimate", [](O o) { estimate(op, circuit, "0", {}, o); }},
      {"Propagator", [](O o) { const Propagator live(op, o); }},
      {"ground_state", [](O o) { ground_state(op, "0", {}, o); }},
      {"echo", [](O o) { echo(op, circuit, circuit, numbers, 2, o); }},
      {"otoc", [](O o) { otoc(op, circuit, 2, Letter::Z, 2, o); }},
      {"gradient", [](O o) { gradient(op, circuit, "0", {}, o); }},
      {"surrogate", [](O o) { surrogate(op, circuit, "0", {}, o); }},
      {"pool_gradients", [](O o) { pool_gradients(op, circuit, ops, "0", o); }},
      {"Surrogate::batch", [](O o) { surrogate(op, circuit).batch({}, 1, false, o); }},
      {"evolve", [](O o) { evolve("Y0", op, numbers, {}, o); }},
      {"thermal", [](O o) { thermal(op, numbers, ops, o); }},
      {"lanczos", [](O o) { lanczos(op, "Y0", 2, {}, o); }},
      {"moments", [](O o) { moments(op, "Y0", 2, {}, o); }},
      {"trace_power", [](O o) { trace_power(op, 4, {}, o); }},
      {"multiply", [](O o) { multiply(op, op, o); }},
      {"commutator", [](O o) { commutator(op, "Y0", o); }},
      {"anticommutator", [](O o) { anticommutator(op, op, o); }},
      {"power", [](O o) { power(op, 1, o); }},
      {"truncate", [](O o) { op.truncate(o); }},
  };
}

/// The name of the option that a call refuses, if any.
std::string refused_by(const Call& call, const Options& options) {
  try {
    call(options);
  } catch (const BadArgument& error) {
    return std::string(error.name());
  } catch (const Checked&) {
    return "";
  }
  return "nothing, but it did more than check";
}

}  // namespace

TEST(OptionTable, EveryCallRefusesTheOptionsThatItsRowsLeaveOut) {
  const StopSource source;
  const std::map<std::string_view, std::function<void(Options&)>> setters{
      {"threshold", [](Options& o) { o.threshold = 1e-9; }},
      {"basis", [](Options& o) { o.basis = Basis::centered; }},
      {"symmetry", [](Options& o) { o.symmetry = Symmetry::automatic(); }},
      {"max_weight", [](Options& o) { o.max_weight = 2; }},
      {"weight_decay", [](Options& o) { o.weight_decay = 0.5; }},
      {"weight", [](Options& o) { o.weight = Weight::xy; }},
      {"max_terms", [](Options& o) { o.max_terms = 9; }},
      {"max_error", [](Options& o) { o.max_error = 1e-9; }},
      {"sample", [](Options& o) { o.sample = true; }},
      {"seed", [](Options& o) { o.seed = 1; }},
      {"rule", [](Options& o) { o.rule = [](const TermBlock&) {}; }},
      {"rule_name", [](Options& o) { o.rule_name = "mine"; }},
      {"max_memory", [](Options& o) { o.max_memory = 1 << 30; }},
      {"spill", [](Options& o) { o.spill = testing::TempDir(); }},
      {"picture", [](Options& o) { o.picture = Picture::schrodinger; }},
      {"reorder", [](Options& o) { o.reorder = false; }},
      {"threads", [](Options& o) { o.threads = 1; }},
      {"device", [](Options& o) { o.device = Device::cuda; }},
      {"comm", [](Options& o) { o.comm = Comm(); }},
      {"progress", [](Options& o) { o.progress = [](const Progress&) {}; }},
      {"checkpoint", [](Options& o) { o.checkpoint = "never made"; }},
      {"checkpoint_every", [](Options& o) { o.checkpoint_every = 1; }},
      {"max_seconds", [](Options& o) { o.max_seconds = 1; }},
      {"checkpoint_token", [&](Options& o) { o.checkpoint_token = source.get_token(); }},
      {"stop_token", [&](Options& o) { o.stop_token = source.get_token(); }},
      {"check_only", [](Options& o) { o.check_only = true; }},
  };
  const auto calls = every_call();
  for (const OptionInfo& option : option_table()) {
    for (const std::string_view name : option.calls) EXPECT_TRUE(calls.contains(name)) << name;
    for (const auto& [name, call] : calls) {
      SCOPED_TRACE(std::string(name) + " with " + std::string(option.name));
      Options options{.check_only = true};
      setters.at(option.name)(options);
      const bool takes = std::ranges::count(option.calls, name) > 0;
      if (name == "time_series" && option.name == "basis") {
        // This call of it has no state.
        EXPECT_EQ(refused_by(call, options), "state");
        continue;
      }
      // Whether it is then accepted depends on the build and the machine.
      if (takes && option.name == "device") continue;
      std::string_view needs = option.needs;
      if (option.name == "seed" && name != "echo" && name != "otoc") {
        const std::span table = option_table();
        const auto sample = std::ranges::find(table, "sample", &OptionInfo::name);
        needs = std::ranges::count(sample->calls, name) > 0 ? "sample" : "basis";
      }
      EXPECT_EQ(refused_by(call, options), takes && needs.empty() ? "" : option.name);
      if (!takes || needs.empty()) continue;
      setters.at(needs)(options);
      EXPECT_EQ(refused_by(call, options), "");
    }
  }
}

TEST(OptionTable, EveryCallStopsOnRequest) {
  const StopSource source;
  StopSource(source).request_stop();
  for (const auto& [name, call] : every_call())
    EXPECT_THROW(call({.stop_token = source.get_token()}), Interrupted) << name;
}

TEST(OptionTable, ABudgetThatIsNotReachedChangesNoBitOfAProduct) {
  Random random(0);
  const PauliSum a = random.sum(6, 6, 2000, false);
  const PauliSum b = random.sum(6, 6, 2000, true);
  EXPECT_TRUE(same_bits(multiply(a, b, {.max_memory = 16'000'000}), multiply(a, b)));
}

TEST(OptionTable, TruncateAndPowerObeyTheRulesOfAProduct) {
  const PauliSum op = Random(0).sum(6, 4, 200, false);
  const auto halve = [](const TermBlock& block) {
    for (Complex& value : block.coefficients) value /= 2;
  };
  for (const Options& options :
       {Options{.threshold = 0.3, .weight = Weight::xy, .weight_decay = 0.5},
        Options{.max_weight = 2}, Options{.max_terms = 5}, Options{.max_error = 1},
        Options{.threshold = 0.5, .sample = true, .seed = 3}, Options{.rule = halve}}) {
    const PauliSum cut = op.truncate(options);
    EXPECT_FALSE(same_bits(cut, op));
    EXPECT_TRUE(same_bits(cut, multiply(op, "I", options)));
    EXPECT_TRUE(same_bits(cut, power(op, 1, options)));
  }
}

}  // namespace paulium::test

#include "paulium/engine/option_table.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace paulium {
namespace {

using Calls = std::vector<std::string_view>;

Calls operator+(Calls some, const Calls& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

Calls operator-(Calls some, const Calls& fewer) {
  std::erase_if(some, [&](std::string_view call) { return std::ranges::count(fewer, call) > 0; });
  return some;
}

constexpr std::array<std::string_view, 6> kForPaulis{"max_weight", "weight_decay", "weight",
                                                     "max_error",  "sample",       "rule"};

/// Whether a member differs from its default.
template <auto Member>
bool differs(const Options& options) {
  static const Options defaults;
  if constexpr (requires { options.*Member != defaults.*Member; }) {
    return options.*Member != defaults.*Member;
  } else {
    return static_cast<bool>(options.*Member);
  }
}

void check_beside_symmetry(const Options& options) {
  const auto refuse_if = [](bool is_set, std::string_view name, const std::string& reason) {
    if (is_set) throw BadArgument(name, ": " + reason + ", so it cannot go with symmetry");
  };
  refuse_if(options.weight == Weight::majorana, "weight",
            "the Majorana weight of a string changes when it is moved");
  refuse_if(static_cast<bool>(options.rule), "rule", "it would see only one string of each orbit");
  refuse_if(options.sample, "sample", "merging does not keep the mean of each |c|²");
  refuse_if(!options.reorder, "reorder", "without it, gates could not be sorted into layers");
}

std::vector<OptionInfo> make_table() {
  const Calls sampled{"echo", "otoc"};
  const Calls values{"expectation", "expectations", "time_series", "time_profile", "converge"};
  const Calls once = Calls{"propagate"} + values + sampled;
  const Calls recordings{"surrogate", "pool_gradients"};
  const Calls circuits = once + Calls{"gradient"} + recordings;
  const Calls solvers{"evolve", "thermal", "lanczos", "moments", "trace_power"};
  const Calls products{"multiply", "commutator", "anticommutator", "power"};
  const Calls live{"Propagator"};
  const Calls flows{"ground_state"};
  const Calls cutting = circuits + solvers + products + Calls{"truncate"} + live + flows;
  const Calls resumable = (circuits - recordings) + solvers + flows;
  const Calls sampling = Calls{"propagate", "time_series", "truncate"} + sampled + products + live;
  const Calls choosing{"estimate"};
  const Calls all = cutting + choosing + Calls{"Surrogate::batch"};
  constexpr std::string_view kNoCuts = "It drops no term";
  constexpr std::string_view kNoLimits =
      "It would drop the survivors of sampling, which keeps at most about (norm / threshold)² "
      "terms. A replay drops no term";
  constexpr std::string_view kNoSaving = "A product or a recording cannot be resumed";
  constexpr std::string_view kNoRule =
      "In a gradient its derivative is not known, and a replay drops no term";
  constexpr std::string_view kBiased =
      "Sampling keeps the mean of each |c|² but not of c, so an expectation value, or any sum of "
      "coefficients, would be biased. It suits echo and otoc";
  return {
      {"threshold", "number", "Drop the terms whose coefficient is smaller than this",
       cutting - Calls{"converge", "echo"},
       "A ladder takes thresholds, a list, and a replay drops no term", "",
       differs<&Options::threshold>},
      {"basis", "text", "pauli (the default), or centered for a value in a product state", values,
       "The centered basis gives only values in a product state, as expectation does", "",
       differs<&Options::basis>},
      {"symmetry", "text", "Merge the strings that a symmetry makes equal: auto finds one",
       values + (solvers - Calls{"thermal"}),
       "Merging keeps only values in an invariant state, or an invariant operator", "",
       [](const Options& options) { return options.symmetry.has_value(); }},
      {"max_weight", "count", "Drop the strings whose weight is above this", cutting - flows,
       kNoCuts, "", differs<&Options::max_weight>},
      {"weight_decay", "number", "Divide a term's threshold by this to the power of its weight",
       cutting - flows, kNoCuts, "", differs<&Options::weight_decay>},
      {"weight", "text", "What a weight counts: pauli (the default), xy or majorana",
       cutting - flows, kNoCuts, "", differs<&Options::weight>},
      {"max_terms", "count", "Keep this many of the largest terms", cutting - sampled - flows,
       kNoLimits, "", differs<&Options::max_terms>},
      {"max_error", "number", "Drop the smallest terms while error_bound stays within this",
       cutting - sampled - live - flows, kNoLimits, "", differs<&Options::max_error>},
      {"sample", "flag", "Let terms under the threshold survive by chance", sampling, kBiased, "",
       differs<&Options::sample>},
      {"seed", "count", "Seed those chances, or the guide of the centered basis",
       sampling + (values - sampling), kBiased, "", differs<&Options::seed>},
      {"rule", "code", "Change the coefficients by a function, after each stage",
       cutting - Calls{"gradient"} - flows, kNoRule, "", differs<&Options::rule>},
      {"rule_name", "code", "Tell the checkpoints of different rules apart",
       resumable - Calls{"gradient"} - flows, "It takes no rule with a checkpoint", "rule",
       differs<&Options::rule_name>},
      {"max_memory", "size", "Let each process grow by at most this much, such as 4GB",
       (cutting - Calls{"truncate"}) + choosing, "Its size is set by its input", "",
       differs<&Options::max_memory>},
      {"spill", "folder", "Keep there the terms that do not fit in max_memory",
       once + choosing + live,
       "It is for calls that push an operator through a circuit once, such as propagate, "
       "expectation and time_series",
       "max_memory", differs<&Options::spill>},
      {"picture",
       "text",
       "heisenberg (the default) or schrodinger",
       {"propagate", "evolve", "Propagator"},
       "Calls other than propagate, evolve and Propagator work in the Heisenberg picture only",
       "",
       differs<&Options::picture>},
      {"reorder", "flag", "Let gates that commute change places (the default)", circuits + live,
       "It has no gates", "", differs<&Options::reorder>},
      {"threads", "count", "Threads for each rank. The default is its share of the cores", all, "",
       "", differs<&Options::threads>},
      {"device", "text", "cpu (the default), or cuda to run stages on a GPU",
       (once - sampled) + choosing + live,
       "It is for calls such as propagate, expectation and time_series", "",
       differs<&Options::device>},
      {"comm", "code", "The ranks that share the work", all, "", "", differs<&Options::comm>},
      {"progress", "flag", "Show progress. The default is to do so on a terminal",
       circuits + solvers + choosing + flows, "It has no stages to report", "",
       differs<&Options::progress>},
      {"checkpoint", "folder", "Save there, and resume from there", resumable + choosing, kNoSaving,
       "", differs<&Options::checkpoint>},
      {"checkpoint_every", "seconds", "Seconds between saves. The default is 600",
       resumable + choosing, kNoSaving, "checkpoint", differs<&Options::checkpoint_every>},
      {"max_seconds", "seconds", "After this long, save and stop", resumable + choosing, kNoSaving,
       "checkpoint", differs<&Options::max_seconds>},
      {"checkpoint_token", "code", "Save and stop on request", resumable + choosing, kNoSaving,
       "checkpoint",
       [](const Options& options) { return options.checkpoint_token.stop_possible(); }},
      {"stop_token", "code", "Stop on request", all, "", "",
       [](const Options& options) { return options.stop_token.stop_possible(); }},
      {"check_only", "code", "Only check the arguments", all, "", "",
       differs<&Options::check_only>},
  };
}

}  // namespace

std::span<const OptionInfo> option_table() {
  static const std::vector<OptionInfo> table = make_table();
  return table;
}

void check_options(std::string_view call, const Options& options) {
  const std::span table = option_table();
  for (const OptionInfo& option : table) {
    if (!option.is_set(options)) continue;
    if (std::ranges::count(option.calls, call) == 0) {
      const std::string_view reason =
          call == "estimate"       ? "It chooses the method and its limits itself"
          : call == "Propagator"   ? "It knows neither the gates to come nor what will be read"
          : call == "ground_state" ? "It rotates a Hamiltonian, and cuts by threshold alone"
                                   : option.reason;
      throw BadArgument(option.name,
                        ": " + std::string(call) + " cannot use it. " + std::string(reason));
    }
    if (options.basis == Basis::centered && std::ranges::count(kForPaulis, option.name) > 0) {
      throw BadArgument(option.name,
                        " is for Pauli strings. The centered basis cuts by threshold, max_terms "
                        "and max_memory");
    }
    if (option.name == "seed" && !options.sample && options.basis == Basis::pauli) {
      throw BadArgument("seed",
                        " needs sample or the centered basis, and would do nothing without one");
    }
    if (option.name == "device" && options.max_memory) {
      throw BadArgument("device",
                        ": a GPU's driver takes memory that Paulium cannot limit, so it cannot go "
                        "with max_memory");
    }
    if (option.name == "symmetry") check_beside_symmetry(options);
    if (option.needs.empty() ||
        std::ranges::find(table, option.needs, &OptionInfo::name)->is_set(options))
      continue;
    throw BadArgument(option.name,
                      " needs " + std::string(option.needs) + ", and would do nothing without it");
  }
}

}  // namespace paulium

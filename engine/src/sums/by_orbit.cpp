#include "sums/by_orbit.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <unordered_map>

#include "runtime/exact_sum.hpp"
#include "sums/agreement.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace engine {
namespace {

/// Coefficients that should be equal may differ by this share, from rounding.
constexpr double kInvarianceTolerance = 1e-12;

bool nearly_equal(const PauliSum& a, const PauliSum& b) {
  return (a - b).norm() <= kInvarianceTolerance * a.norm();
}

/// The same for sums that have the same strings.
Word strings_digest(const PauliSum& sum) {
  Word digest = 0;
  sum.for_each_term([&](const Term& term) { digest += mix(1, term.string.hash()); });
  return digest;
}

bool is_uniform(const State& state, const Orbits& orbits) {
  const auto* product = std::get_if<ProductState>(&state.kind());
  const auto cell = static_cast<Qubit>(orbits.num_qubits() / orbits.sites());
  for (Qubit qubit = cell; product != nullptr && qubit < orbits.num_qubits(); ++qubit) {
    if ((*product)[qubit] != (*product)[qubit % cell]) return false;
  }
  return product != nullptr;
}

/// The distinct strings of the orbit of a string, one after another.
void list_orbit(const Orbits& orbits, const Word* string, std::vector<Word>& members) {
  const std::size_t words = orbits.layout().words();
  const bool repeats = orbits.stabilizer(string) > 1;
  members.clear();
  for (std::size_t site = 0; site < orbits.sites(); ++site) {
    const std::size_t known = members.size();
    members.resize(known + words);
    const Word* const image = &members[known];
    orbits.translate(string, site, &members[known]);
    for (std::size_t at = 0; repeats && at < known; at += words) {
      if (!std::equal(image, image + words, &members[at])) continue;
      members.resize(known);
      break;
    }
  }
}

}  // namespace

PauliSum by_orbit(Run& run, const Orbits& orbits, const PauliSum& sum, const char* name) {
  if (sum.num_qubits() > orbits.num_qubits() ||
      (sum.width().fixed && sum.num_qubits() < orbits.num_qubits())) {
    throw std::invalid_argument("widths do not match: " + std::string(name) + " has " +
                                std::to_string(sum.num_qubits()) + " qubits, and the symmetry " +
                                std::to_string(orbits.num_qubits()));
  }
  const PauliSum whole = sum.gather();
  std::vector<Term> chosen;
  std::vector<Word> packed(orbits.layout().words());
  whole.for_each_term([&](const Term& term) {
    for (const PauliString& next : orbits.neighbours(term.string)) {
      const Complex there = whole[next];
      if (std::abs(there - term.coefficient) <= kInvarianceTolerance * std::abs(there)) continue;
      std::ostringstream message;
      message.precision(15);
      const auto show = [&](Complex value) {
        value.imag() == 0 ? message << value.real() : message << value;
      };
      message << " is not invariant under the translations: " << term.string.sparse_label()
              << " has coefficient ";
      show(term.coefficient);
      message << ", but " << next.sparse_label() << " has ";
      show(there);
      throw BadArgument(name, message.str());
    }
    orbits.layout().pack(term.string, packed.data());
    orbits.choose(packed.data());
    if (orbits.layout().unpack(packed.data()) == term.string) chosen.push_back(term);
  });
  return copy_into(run, PauliSum(chosen, orbits.num_qubits()), orbits.layout());
}

void check_invariant_set(const Orbits& orbits, std::span<const PauliSum> sums, const char* name) {
  std::vector<std::vector<PauliSum>> images(orbits.neighbours({}).size());
  std::unordered_multimap<Word, PauliSum> all;
  for (const PauliSum& sum : sums) {
    const PauliSum whole = sum.gather();
    std::vector<std::vector<Term>> moved(images.size());
    whole.for_each_term([&](const Term& term) {
      const std::vector<PauliString> next = orbits.neighbours(term.string);
      for (std::size_t d = 0; d < next.size(); ++d) moved[d].push_back({next[d], term.coefficient});
    });
    for (std::size_t d = 0; d < moved.size(); ++d) images[d].emplace_back(moved[d]);
    all.emplace(strings_digest(whole), whole);
  }
  for (const std::vector<PauliSum>& along : images) {
    auto unmatched = all;
    for (std::size_t k = 0; k < along.size(); ++k) {
      const auto [first, last] = unmatched.equal_range(strings_digest(along[k]));
      const auto match = std::find_if(
          first, last, [&](const auto& entry) { return nearly_equal(entry.second, along[k]); });
      if (match == last) {
        throw BadArgument(name, " is not invariant under the translations: its entry " +
                                    std::to_string(k) + ", moved by one site, is not in the list");
      }
      unmatched.erase(match);
    }
  }
}

Complex evaluate_orbits(Run& run, const Orbits& orbits, const PauliSum& sum, const State& state) {
  const Terms& terms = *sum.data().terms;
  const std::size_t moves = is_uniform(state, orbits) ? 1 : orbits.sites();
  PerWorker<ExactComplexSum> parts(run);
  const auto add_rows = [&](const Terms& rows) {
    const auto value_of = string_values(run, orbits.layout(), rows, state);
    run.for_each_block(rows.blocks, [&](std::size_t worker, const Block& block) {
      for_each_row(block.span(), rows.shape, [&](const Word* row) {
        const double value = value_of(row);
        if (value == 0) return;
        const double copies = orbits.orbit_size(row) / static_cast<double>(moves);
        parts[worker].add(copies * value * coefficient(row, rows.shape));
      });
    });
  };
  add_rows(terms);
  for (std::size_t site = 1; site < moves; ++site) {
    add_rows(map_rows(run, terms.blocks, terms.shape, terms.shape, [&](const Word* row, Word* to) {
      std::copy_n(row, terms.shape.stride(), to);
      orbits.translate(row, site, to);
      return true;
    }));
  }
  return total(run, parts);
}

}  // namespace engine

PauliSum expand_orbits(const PauliSum& op, const Translation& symmetry) {
  return op.comm().together([&] {
    using namespace engine;
    const Width width = common_width(op.width(), {symmetry.num_qubits(), true});
    const Orbits orbits(symmetry);
    agree_on("expand_orbits", op, symmetry);
    Run run(op.comm());
    const Terms chosen = share_of(run, op, orbits.layout());
    const RowShape shape = chosen.shape;
    Terms all{shape};
    std::vector<Word> members;
    for (const Block& block : chosen.blocks) {
      run.poll();
      for_each_row(block.span(), shape, [&](const Word* row) {
        list_orbit(orbits, row, members);
        for (std::size_t at = 0; at < members.size(); at += shape.words) {
          Word* const image = all.add_row();
          std::copy_n(row, shape.stride(), image);
          std::copy_n(&members[at], shape.words, image);
        }
      });
    }
    return make_sum(run, width, orbits.layout(), std::move(all));
  });
}

}  // namespace paulium

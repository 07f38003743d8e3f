#include "products/superoperator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/strings/strings.hpp"
#include "passes/images.hpp"
#include "paulium/transport/collectives.hpp"
#include "sums/basis.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// A large class has about this many products for each row of the inputs.
constexpr double kClassRowsPerInput = 3;
constexpr unsigned kMaxClassBits = 16;
/// Under a symmetry each class costs a pass over all pairs.
constexpr std::size_t kMaxInvariantClasses = 16;

/// The actions that can fire on a sum.
std::vector<const Action*> reachable(const Superoperator& map, const PauliString& support) {
  std::vector<const Action*> actions;
  for (const Action& action : map.actions) {
    bool fires = action.inverted;
    action.trigger.for_each_letter([&](Qubit qubit, Letter letter) {
      fires |= (swap_halves(letter_bits(letter, qubit)) & letter_bits(support[qubit], qubit)) != 0;
    });
    if (fires) actions.push_back(&action);
  }
  return actions;
}

ActionTable table_of(std::span<const Action* const> actions, Complex scale, const Layout& layout,
                     unsigned class_bits) {
  const RowShape shape{layout.words(), Numbers::complex};
  std::vector<Word> rows(actions.size() * shape.stride());
  for (std::size_t k = 0; k < actions.size(); ++k) {
    layout.pack(actions[k]->factor, &rows[k * shape.stride()]);
    set_coefficient(&rows[k * shape.stride()], shape, times(scale, actions[k]->coefficient));
  }
  const LinearHash hash(shape.words, class_bits);
  ActionTable table{{rows, hash}, {}, std::vector<Word>((actions.size() + 63) / 64), hash};
  std::vector<Word> triggers(actions.size() * shape.words);
  for (std::size_t k = 0; k < actions.size(); ++k) {
    const Action& action = *actions[table.actions.order[k]];
    layout.pack(action.trigger, &triggers[k * shape.words]);
    table.inverted[k / 64] |= static_cast<Word>(action.inverted) << k % 64;
  }
  table.syndromes = syndrome_table(triggers, shape.words);
  for (const Word word : triggers) table.swapped_triggers.push_back(swap_halves(word));
  return table;
}

/// About how many products the table makes of this rank's rows, from a sample.
double count_products(const ActionTable& table, const PauliSum& sum, const Layout& layout) {
  constexpr std::size_t kSamples = 256;
  const Terms& terms = *sum.data().terms;
  const Relayout relayout(sum.data().layout, layout);
  std::vector<Word> string(layout.words());
  const std::size_t samples = std::min(kSamples, sum.local_size());
  std::size_t products = 0;
  for (std::size_t k = 0; k < samples; ++k) {
    const Block& block = terms.blocks[k * terms.blocks.size() / samples];
    relayout(block.data() + k % block.rows() * terms.shape.stride(), string.data());
    std::vector<Word> firing = table.inverted;
    Strings<0>(layout.words()).for_each_hit(table.syndromes, string.data(), [&](const Word* hit) {
      for (std::size_t w = 0; w < firing.size(); ++w) firing[w] ^= hit[w];
    });
    for (const Word word : firing) products += count_bits(word);
  }
  return static_cast<double>(products) * static_cast<double>(sum.local_size()) /
         static_cast<double>(std::max<std::size_t>(samples, 1));
}

/// Calls `visit(row, found)` for each row, once its string has become the chosen one.
template <class Visit>
void choose_in_place(const Orbits& orbits, Word* rows, std::size_t count, RowShape shape,
                     Visit visit) {
  std::array<ChosenImage, ImageTable::kBatch> found;
  for (std::size_t now = 0; count > 0; count -= now) {
    now = std::min(count, found.size());
    orbits.choose({rows, now, shape.words, shape.values(), rows, found.data()});
    for (std::size_t k = 0; k < now; ++k, rows += shape.stride()) visit(rows, found[k]);
  }
}

void scale_row(Word* row, RowShape shape, double factor) {
  if (factor != 1) set_coefficient(row, shape, factor * coefficient(row, shape));
}

/// Moves products to their chosen strings. Each element that fixes one gives it the same again.
void fold_into_orbits(const Orbits& orbits, Word* rows, std::size_t count, RowShape shape) {
  choose_in_place(orbits, rows, count, shape, [&](Word* row, const ChosenImage& found) {
    scale_row(row, shape, found.vanishes ? 0 : orbits.fixers(found));
    if (found.turn != 0)
      set_coefficient(row, shape, times(orbits.phases()[found.turn], coefficient(row, shape)));
  });
}

/// A sum over all elements counts a short orbit's strings several times, so each row gets its
/// share.
PauliSum shared_among_fixers(Run& run, const Orbits& orbits, const PauliSum& sum) {
  Terms terms = share_of(run, sum, orbits.layout());
  run.for_each_block(terms.blocks, [&](std::size_t /*worker*/, Block& block) {
    choose_in_place(orbits, block.data(), block.rows(), terms.shape,
                    [&](Word* row, const ChosenImage& found) {
                      scale_row(row, terms.shape, 1 / orbits.fixers(found));
                    });
  });
  return make_sum(run, {kMaxQubits}, orbits.layout(), std::move(terms));
}

/// Within a pass: writes one class of the products of this rank's rows.
void write_products(Router& router, const ActionTable& table, const PauliSum& sum,
                    const Layout& layout, std::uint32_t target) {
  const Terms& terms = *sum.data().terms;
  const Relayout relayout(sum.data().layout, layout);
  PerWorker<std::vector<Word>> buffers(router.run());
  const std::size_t blocks_per_task = table.actions.order.size() > 8 ? 4 : 64;
  const auto visit = [&](std::size_t worker, const Block& block) {
    Sink& sink = router.sink(worker);
    const RowShape shape = sink.shape();
    RowSpan rows = block.span();
    if (shape != terms.shape || !relayout.moves_nothing()) {
      buffers[worker].resize(rows.rows * shape.stride());
      Word* to = buffers[worker].data();
      for_each_row(rows, terms.shape, [&](const Word* row) {
        relayout(row, to);
        set_coefficient(to, shape, coefficient(row, terms.shape));
        to += shape.stride();
      });
      rows.data = buffers[worker].data();
    }
    router.run().kernels().apply_actions(table, rows, target, router.workspace(worker), sink);
  };
  router.run().for_each_block(terms.blocks, visit, blocks_per_task);
}

}  // namespace

const Superoperator& Superoperator::identity() {
  static const Superoperator map{{Action{{}, 1}}};
  return map;
}

Superoperator Superoperator::times(const PauliSum& op, Pairing pairing, Complex scale) {
  Superoperator map{{}, pairing != Pairing::all};
  op.gather().for_each_term([&](const Term& term) {
    const Complex value = engine::times(scale, term.coefficient);
    map.actions.push_back({term.string, value,
                           pairing == Pairing::all ? PauliString() : term.string,
                           pairing != Pairing::anticommuting});
    map.real &= (pairing == Pairing::commuting ? value.imag() : value.real()) == 0;
  });
  return map;
}

Superoperator Superoperator::lindbladian(const PauliSum& h, std::span<const PauliSum> jumps,
                                         Picture picture) {
  const bool heisenberg = picture == Picture::heisenberg;
  Superoperator map = times(h, Pairing::anticommuting, {0, heisenberg ? -2.0 : 2.0});
  for (const PauliSum& jump : jumps) {
    const std::vector<Term> terms = jump.gather().terms();
    for (const Term& a : terms) {
      for (const Term& b : terms) {
        // With [T] = 1 if P anticommutes with T: aPb = (1 - 2[a]) Pab, and {ab, P} / 2 = (1 - [ab])
        // Pab.
        const auto [ab, phase] = a.string * b.string;
        const Complex weight = std::conj(a.coefficient) * b.coefficient;
        const Complex decay = weight * i_to_the(phase);
        const Complex sandwich = (heisenberg ? weight : std::conj(weight)) * i_to_the(phase);
        map.actions.push_back({ab, -2.0 * sandwich, a.string, false});
        map.actions.push_back({ab, decay, ab, false});
        if (sandwich != decay) map.actions.push_back({ab, sandwich - decay});
      }
    }
  }
  return map;
}

RawSum add_images(Router& router, std::span<const Image> images, Orbits* orbits,
                  const std::function<void(Terms&)>& after_class) {
  Run& run = router.run();
  std::vector<PauliSum> inputs;
  std::vector<std::vector<const Action*>> actions;
  std::vector<Qubit> qubits;
  bool real = true;
  for (const Image& image : images) {
    inputs.push_back(image.of.distribute(run.comm()));
    const PauliString support = support_of(run, inputs.back());
    const auto include = [&](Qubit qubit, Letter /*letter*/) { qubits.push_back(qubit); };
    support.for_each_letter(include);
    for (const Action* action : actions.emplace_back(reachable(image.map, support))) {
      action->factor.for_each_letter(include);
    }
    real &= image.map.real && image.of.is_real() && image.scale.imag() == 0;
  }
  if (orbits != nullptr) {
    orbits->include(qubits);
    real &= orbits->has_real_phases();
    for (PauliSum& input : inputs) input = shared_among_fixers(run, *orbits, input);
  }
  RawSum raw{orbits != nullptr ? orbits->layout() : Layout::canonical_for(std::move(qubits)), {}};
  const RowShape& shape = raw.terms.shape = {raw.layout.words(), real_or_complex(real)};

  std::vector<ActionTable> tables;
  double products = 0;
  double class_rows = 0;
  for (std::size_t k = 0; k < images.size(); ++k) {
    tables.push_back(table_of(actions[k], images[k].scale, raw.layout, 0));
    products += count_products(tables[k], inputs[k], raw.layout);
    class_rows += kClassRowsPerInput * static_cast<double>(inputs[k].size());
  }
  class_rows = std::max(
      class_rows, static_cast<double>(speed_switches.class_products.size) * run.comm().size());
  // As a whole number, so that all ranks get the same.
  const std::size_t all_products =
      transport::reduced(run.comm(), static_cast<std::size_t>(products), transport::Reduction::sum);
  if (const auto limit = run.options().max_memory) {
    class_rows = std::min(class_rows, static_cast<double>(*limit) / 8 * run.comm().size() /
                                          static_cast<double>(shape.bytes()));
  }
  const auto wanted = static_cast<std::size_t>(static_cast<double>(all_products) / class_rows) + 1;
  const unsigned bits = std::min<unsigned>(std::bit_width(2 * wanted / 3), kMaxClassBits);
  const std::size_t classes =
      orbits != nullptr ? std::min(wanted, kMaxInvariantClasses) : 1U << bits;
  if (classes > 1) speed_switches.class_products.note();
  const auto make_tables = [&] {
    for (std::size_t k = 0; k < images.size(); ++k) {
      tables[k] = table_of(actions[k], images[k].scale, raw.layout, orbits != nullptr ? 0 : bits);
      if (orbits != nullptr) tables[k].invariant_classes = static_cast<std::uint32_t>(classes);
    }
  };
  if (classes > 1) make_tables();

  const auto merged_class = [&](std::uint32_t target) {
    Shuffle shuffle{
        .shape = shape, .rows = all_products / classes, .kernel = run.kernels().merge_unordered};
    if (orbits != nullptr) {
      shuffle.edit = [&](Word* rows, std::size_t count) {
        fold_into_orbits(*orbits, rows, count, shape);
      };
    }
    return shuffle(router, [&] {
      for (std::size_t k = 0; k < images.size(); ++k)
        write_products(router, tables[k], inputs[k], raw.layout, target);
    });
  };
  for (std::uint32_t target = 0; target < classes; ++target) {
    Terms merged = merged_class(target);
    // A class in which an image did not fit the layout is made again.
    while (orbits != nullptr && orbits->widen()) {
      merged.blocks.clear();
      raw = {orbits->layout(), padded(run, std::move(raw.terms), orbits->layout().words())};
      make_tables();
      merged = merged_class(target);
    }
    append(raw.terms.blocks, std::move(merged.blocks));
    if (after_class) after_class(raw.terms);
    run.report_again();
  }
  return raw;
}

}  // namespace paulium::engine

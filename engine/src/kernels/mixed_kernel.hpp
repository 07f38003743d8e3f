#pragma once

#include "kernels/row_kernels.hpp"
#include "kernels/string_table.hpp"

namespace paulium::engine {

/// Runs steps that need not commute. Which terms a step acts on then varies within a coset, and
/// most cosets are tiny, so the whole bucket goes into one table and each step sweeps it in cache.
/// A coefficient has C doubles.
template <class Simd, unsigned K, unsigned C>
class MixedKernel {
 public:
  MixedKernel(const Stage& stage, Worker& worker)
      : stage_(stage),
        worker_(worker),
        space_(worker.space),
        strings_(stage.words),
        table_(strings_, space_.strings, 4) {}

  void run(Bucket bucket) {
    load(bucket);
    for (std::size_t step = 0; step < stage_.steps.size(); ++step) {
      rotate(step);
      if (3 * emptied_ > table_.end()) remove_if([](double /*size*/) { return false; });
      if (table_.end() < kPollFrom) continue;
      worker_.poll();
      worker_.make_room(table_.bytes() + table_.end() * (C + 1) * sizeof(double),
                        [&](auto test) { remove_if(test); });
    }
    write_table(table_, space_.values.data(), worker_, C);
  }

 private:
  static constexpr Index kPollFrom = 4096;

  Word* scratch(std::size_t k) const { return space_.scratch.data() + k * strings_.words(); }

  void load(Bucket bucket) {
    const std::size_t rows = count_rows(bucket);
    table_.reset(rows + rows / 2);
    double* values = space_.values.reserve((rows + 1) * C);
    for (unsigned v = 0; v < C; ++v) *values++ = 0;
    for (const RowSpan& span : bucket) {
      for (std::size_t k = 0; k < span.rows; ++k) {
        const Word* row = span.data + k * (strings_.words() + C);
        table_.add(row);
        for (unsigned v = 0; v < C; ++v) *values++ = as_double(row[strings_.words() + v]);
      }
    }
  }

  /// Lists each pair that the generator mixes, once.
  Index find_pairs(const Word* generator) {
    const auto table = table_;
    Temporary<K> swapped(scratch(1));
    for (std::size_t w = 0; w < strings_.words(); ++w) swapped[w] = swap_halves(generator[w]);
    Index* const active = space_.active.reserve(table.end());
    Index count = 0;
    for (Index number = 1; number < table.end(); ++number) {
      active[count] = number;
      count += strings_.overlap_parity(table[number], swapped);
    }
    Pair* const pairs = space_.pairs.reserve(count + 1);
    Temporary<K> partner(scratch(1));
    Index found = 0;
    for (Index k = 0; k < count; ++k) {
      strings_.combine(table[active[k]], generator, partner);
      const Index second = table.find(partner);
      pairs[found] = {active[k], second};
      found += static_cast<Index>(second - 1 >= active[k]);
    }
    return found;
  }

  std::size_t weight_of_product(const Word* a, const Word* b) const {
    Temporary<K> product(scratch(1));
    strings_.combine(a, b, product);
    return weight_of(product, strings_.words());
  }

  /// Zeroes a coefficient under the threshold. Returns whether it is kept.
  PAULIUM_INLINE static bool cut(double* value, double threshold, Dropped& dropped) {
    const double size = magnitude<C>(value);
    const bool keep = size >= threshold;
    const Word all = 0 - static_cast<Word>(keep);
    dropped.add(as_double(__builtin_bit_cast(Word, size) & ~all));
    for (unsigned v = 0; v < C; ++v) value[v] = as_double(__builtin_bit_cast(Word, value[v]) & all);
    return keep;
  }

  void rotate(std::size_t index) {
    const Step step = stage_.steps[index];
    Temporary<K> generator(scratch(0));
    strings_.copy(stage_.generator(index), generator);
    const Index count = find_pairs(generator);
    const auto table = table_;
    Pair* const pairs = space_.pairs.data();
    double* const values =
        space_.values.reserve((std::size_t{table.end()} + count + 1) * C, table.end() * C);
    const double threshold = worker_.threshold;
    const std::size_t max_weight = worker_.max_weight;
    Dropped dropped;
    Index born = 0;
    Index emptied = 0;
    for (Index k = 0; k < count; ++k) {
      const auto [first, second] = pairs[k];
      // GP is i or -i times a string, so iGP is minus or plus that string.
      unsigned phase = 1;
      for (std::size_t w = 0; w < strings_.words(); ++w) {
        phase += product_phase(generator[w], table[first][w]);
      }
      const double sin = signed_value(step.sin, phase >> 1 & 1);
      const auto absent = static_cast<Index>(second == 0);
      double* const a = values + std::size_t{first} * C;
      const double* const b = values + std::size_t{second} * C;
      double new_a[C];  // NOLINT(modernize-avoid-c-arrays)
      double new_b[C];  // NOLINT(modernize-avoid-c-arrays)
      for (unsigned v = 0; v < C; ++v) {
        new_a[v] = step.cos * a[v] - sin * b[v];
        new_b[v] = step.cos * b[v] + sin * a[v];
      }
      emptied += static_cast<Index>(!cut(new_a, threshold, dropped));
      // Only a new string can be too heavy.
      const bool heavy =
          max_weight < SIZE_MAX && weight_of_product(table[first], generator) > max_weight;
      const auto kept =
          static_cast<Index>(cut(new_b, heavy ? __builtin_inf() : threshold, dropped));
      double* const to = values + std::size_t{second | ((table.end() + born) & (0 - absent))} * C;
      for (unsigned v = 0; v < C; ++v) {
        a[v] = new_a[v];
        to[v] = new_b[v];
      }
      pairs[born].first = first;
      born += absent & kept;
    }
    worker_.dropped.add(dropped);
    emptied_ += emptied;

    table_.reserve(born);
    Temporary<K> child(scratch(1));
    for (Index k = 0; k < born; ++k) {
      strings_.combine(table_[pairs[k].first], generator, child);
      table_.add(child);
    }
  }

  /// Forgets zeros too.
  template <class Remove>
  void remove_if(Remove remove) {
    double* const values = space_.values.data();
    table_.filter([&](std::size_t number, std::size_t kept) {
      for (unsigned v = 0; v < C; ++v) values[kept * C + v] = values[number * C + v];
      const double size = magnitude<C>(values + kept * C);
      return size != 0 && !remove(size);
    });
    emptied_ = 0;
  }

  const Stage& stage_;
  Worker& worker_;
  Workspace& space_;
  Strings<K> strings_;
  StringTable<Simd, K> table_;
  /// Roughly how many strings in the table have a zero coefficient.
  std::size_t emptied_ = 0;
};

}  // namespace paulium::engine

// Sums of sums, and multiples of them.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "paulium/transport/collectives.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// The rows of a + b or a - b.
std::pair<Layout, Terms> combine(Run& run, const PauliSum& a, const PauliSum& b, bool subtract) {
  Agreement(run, subtract ? "-" : "+").add("operators", a).add("operators", b).check();
  Layout layout = common_layout(run, a, b);
  const RowShape shape{layout.words(), real_or_complex(a.is_real() && b.is_real())};
  Router router(run);
  // A string has at most two rows, so the order in which they are added does not matter.
  const Shuffle shuffle{.shape = shape, .rows = a.size() + b.size(), .kernel = run.kernels().merge};
  Terms rows = shuffle(router, [&] {
    write_share(router, a, layout);
    write_share(router, b, layout, subtract ? -1 : 1);
  });
  return {std::move(layout), std::move(rows)};
}

PauliSum add(const PauliSum& a, const PauliSum& b, bool subtract) {
  const Comm comm = common_comm(a.comm(), b.comm());
  return comm.together([&] {
    const Width width = common_width(a.width(), b.width());
    Run run(comm);
    auto [layout, rows] = combine(run, a, b, subtract);
    return make_sum(run, width, std::move(layout), std::move(rows));
  });
}

/// `scale` takes a coefficient to its new value.
template <class Scale>
PauliSum scaled(const char* call, const PauliSum& sum, Complex number, Scale scale) {
  return sum.comm().together([&] {
    check_finite(number, [] { return "the number"; });
    Run run(sum.comm());
    agree_on(call, sum, number);
    const Terms& terms = *sum.data().terms;
    const RowShape shape{terms.shape.words, real_or_complex(sum.is_real() && number.imag() == 0)};
    Terms rows = map_rows(run, terms.blocks, terms.shape, shape, [&](const Word* row, Word* to) {
      const Complex value = scale(coefficient(row, terms.shape));
      std::copy_n(row, shape.words, to);
      set_coefficient(to, shape, value);
      return value != 0.0;
    });
    return make_sum(run, sum.width(), sum.data().layout, std::move(rows));
  });
}

}  // namespace

PauliSum operator+(const PauliSum& a, const PauliSum& b) { return add(a, b, false); }
PauliSum operator-(const PauliSum& a, const PauliSum& b) { return add(a, b, true); }

PauliSum operator+(const PauliSum& sum, Complex number) {
  return sum.comm().together([&] { return sum + PauliSum(std::vector<Term>{{{}, number}}); });
}

PauliSum operator*(const PauliSum& sum, Complex factor) {
  return scaled("*", sum, factor, [&](Complex value) { return value * factor; });
}

PauliSum operator/(const PauliSum& sum, Complex divisor) {
  return sum.comm().together([&] {
    if (divisor == 0.0) throw std::invalid_argument("division of a sum by zero");
    return scaled("/", sum, divisor, [&](Complex value) {
      return divisor.imag() == 0 ? value / divisor.real() : value / divisor;
    });
  });
}

PauliSum sum_of(std::span<const PauliSum> sums) {
  Comm comm;
  for (const PauliSum& sum : sums) comm = common_comm(sum.comm(), comm);
  return comm.together([&] {
    Width width;
    std::size_t terms = 0;
    bool is_real = true;
    for (const PauliSum& sum : sums) {
      width = common_width(width, sum.width());
      terms += sum.size();
      is_real &= sum.is_real();
    }
    Run run(options_for_terms(terms), comm);
    Agreement(run, "sum").add("operators", sums).check();
    std::vector<Qubit> qubits;
    for (const PauliSum& sum : sums) {
      for (const Qubit qubit : qubits_in_use(run, sum)) qubits.push_back(qubit);
    }
    Layout layout = Layout::canonical_for(std::move(qubits));
    Router router(run);
    const Shuffle merge{.shape = {layout.words(), real_or_complex(is_real)},
                        .rows = terms,
                        .kernel = run.kernels().merge_unordered};
    Terms rows = merge(router, [&] {
      for (const PauliSum& sum : sums) write_share(router, sum, layout);
    });
    return make_sum(run, width, std::move(layout), std::move(rows));
  });
}

bool operator==(const PauliSum& a, const PauliSum& b) {
  const auto too_narrow = [](Width narrow, Width wide) {
    return narrow.fixed && narrow.qubits < wide.qubits;
  };
  const Comm comm = common_comm(a.comm(), b.comm());
  return comm.together([&] {
    if (comm.size() > 1) {
      Run run(comm);
      Agreement(run, "==").add("operators", a, b).check();
    }
    if (&a.data() == &b.data()) return true;
    if (a.size() != b.size() || too_narrow(a.width(), b.width()) ||
        too_narrow(b.width(), a.width())) {
      return false;
    }
    Run run(comm);
    const std::size_t different = combine(run, a, b, true).second.size();
    return transport::reduced(comm, different, transport::Reduction::sum) == 0;
  });
}

}  // namespace paulium

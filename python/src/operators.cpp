#include "bindings.hpp"

namespace paulium::python {
namespace {

PauliSum from_labels(const std::vector<std::string>& labels, const Input<Complex>& coefficients,
                     std::optional<std::size_t> num_qubits) {
  const auto values = span_of(coefficients);
  if (values.size() != labels.size()) throw std::invalid_argument("each label needs one number");
  const LongCall call;
  std::vector<Term> terms;
  terms.reserve(labels.size());
  for (std::size_t k = 0; k < labels.size(); ++k) {
    terms.push_back({parse_label(labels[k]), values[k]});
  }
  return PauliSum(terms, num_qubits);
}

PauliSum from_arrays(const Input<Word>& x, const Input<Word>& z, const Input<Complex>& coefficients,
                     std::size_t num_qubits) {
  const LongCall call;
  return PauliSum::from_arrays(span_of(x), span_of(z), span_of(coefficients), num_qubits);
}

py::tuple to_arrays(const PauliSum& sum) {
  Arrays arrays = long_call([&] { return sum.to_arrays(); });
  return py::make_tuple(to_numpy(std::move(arrays.x), {sum.size(), arrays.words}),
                        to_numpy(std::move(arrays.z), {sum.size(), arrays.words}),
                        to_numpy(std::move(arrays.coefficients), {sum.size()}));
}

py::tuple amplitudes(const PauliSum& sum, const State& state) {
  Amplitudes found = long_call([&] { return sum.amplitudes(state); });
  const std::size_t count = found.values.size();
  return py::make_tuple(to_numpy(std::move(found.flips), {count, found.words}),
                        to_numpy(std::move(found.values), {count}));
}

std::vector<std::pair<std::string, Complex>> labelled(const PauliSum& sum, bool sparse,
                                                      std::size_t limit) {
  std::vector<std::pair<std::string, Complex>> terms;
  sum.for_each_term(
      [&](const Term& term) {
        terms.emplace_back(sparse ? term.string.sparse_label() : term.string.dense_label(),
                           term.coefficient);
      },
      limit);
  return terms;
}

void bind_string(py::module_& module) {
  py::class_<PauliString>(module, "PauliString")
      .def(py::init<std::string_view, std::optional<std::size_t>>())
      .def_property_readonly("num_qubits", &PauliString::num_qubits)
      .def_property_readonly("fixed", [](const PauliString& p) { return p.width().fixed; })
      .def_property_readonly("weight", &PauliString::weight)
      .def_property_readonly("support", &PauliString::support)
      .def("commutes",
           [](const PauliString& p, const PauliString& q) {
             common_width(p.width(), q.width());
             return p.commutes(q);
           })
      .def("times",
           [](const PauliString& p, const PauliString& q) {
             const auto [string, phase] = p * q;
             const std::array<Complex, 4> powers{1, {0, 1}, -1, {0, -1}};
             return PauliSum(std::vector<Term>{{string, powers.at(phase)}});
           })
      .def("label", [](const PauliString& p, bool sparse) {
        return sparse ? p.sparse_label() : p.dense_label();
      });
}

}  // namespace

void bind_operators(py::module_& module) {
  using Sum = const PauliSum&;
  bind_string(module);
  module.def("parse_terms", [](std::string_view text) {
    std::vector<std::pair<PauliString, Complex>> pairs;
    for (Term& term : parse_terms(text))
      pairs.emplace_back(std::move(term.string), term.coefficient);
    return pairs;
  });
  py::class_<PauliSum>(module, "PauliSum")
      .def(py::init<const std::string&, std::optional<std::size_t>>())
      .def_static("from_labels", from_labels)
      .def_static("from_arrays", from_arrays)
      .def_property_readonly("size", &PauliSum::size)
      .def_property_readonly("local_size", &PauliSum::local_size)
      .def_property_readonly("num_qubits", &PauliSum::num_qubits)
      .def_property_readonly("fixed", [](Sum a) { return a.width().fixed; })
      .def_property_readonly("is_real", &PauliSum::is_real)
      .def_property_readonly("comm", [](Sum a) { return a.comm(); })
      .def(
          "with_width",
          [](Sum a, std::size_t qubits, bool fixed) {
            return a.with_width({qubits, fixed});
          },
          Long())
      .def(
          "coefficient", [](Sum a, const PauliString& string) { return a[string]; }, Long())
      .def("labelled", labelled, Long())
      .def("to_arrays", to_arrays)
      .def("expectation", &PauliSum::expectation, Long())
      .def("variance", &PauliSum::variance, Long())
      .def("amplitudes", amplitudes)
      .def("largest", &PauliSum::largest, Long())
      .def_static(
          "sum", [](const std::vector<PauliSum>& sums) { return sum_of(sums); }, Long())
      .def("save", &PauliSum::save, Long())
      .def_static("load", load, Long())
      .def("trace", &PauliSum::trace, Long())
      .def("overlap", &PauliSum::overlap, Long())
      .def("norm", &PauliSum::norm, Long())
      .def("weight_distribution", &PauliSum::weight_distribution, Long())
      .def("site_weights", &PauliSum::site_weights, Long())
      .def("adjoint", &PauliSum::adjoint, Long())
      .def("tensor", &PauliSum::tensor, Long())
      .def("partial_trace", &PauliSum::partial_trace, Long())
      .def("real", &PauliSum::real, Long())
      .def("imag", &PauliSum::imag, Long())
      .def("map",
           [](Sum a, const py::function& function) {
             return long_call([&] { return a.map(term_function(function)); });
           })
      .def(
          "truncate",
          [](Sum a, const Options& limits) {
            Outcome dropped;
            PauliSum kept = a.truncate_reporting(limits, dropped);
            return std::pair(dropped, kept);
          },
          Long())
      .def("digest", py::overload_cast<Sum>(digest), Long())
      .def("local", &PauliSum::local, Long())
      .def("gather", &PauliSum::gather, Long())
      .def("distribute", &PauliSum::distribute, Long())
      .def(
          "plus", [](Sum a, Sum b) { return a + b; }, Long())
      .def(
          "minus", [](Sum a, Sum b) { return a - b; }, Long())
      .def(
          "times", [](Sum a, Complex factor) { return a * factor; }, Long())
      .def(
          "over", [](Sum a, Complex divisor) { return a / divisor; }, Long())
      .def(
          "equals", [](Sum a, Sum b) { return a == b; }, Long());
}

}  // namespace paulium::python

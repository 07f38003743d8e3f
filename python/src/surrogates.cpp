#include "bindings.hpp"

namespace paulium::python {

void bind_surrogates(py::module_& module) {
  using Point = const Input<double>&;
  py::class_<Surrogate>(module, "Surrogate")
      .def("value",
           [](const Surrogate& s, Point point) {
             const LongCall call;
             return s(span_of(point));
           })
      .def("value_and_gradient",
           [](const Surrogate& s, Point point) {
             std::vector<double> gradient(point.size());
             const double value =
                 long_call([&] { return s.value_and_gradient(span_of(point), gradient); });
             return py::make_tuple(value, to_numpy(std::move(gradient), {span_of(point).size()}));
           })
      .def("hessian",
           [](const Surrogate& s, Point point, std::optional<std::size_t> threads) {
             const std::size_t count = s.parameters().size();
             return to_numpy(long_call([&] { return s.hessian(span_of(point), threads); }),
                             {count, count});
           })
      .def("batch",
           [](const Surrogate& s, Point points, bool with_gradients, const Options& options) {
             const std::size_t count = points.shape(0);
             auto [values, gradients] = long_call(
                 [&] { return s.batch(span_of(points), count, with_gradients, options); });
             const std::size_t width = with_gradients ? s.parameters().size() : 0;
             return py::make_tuple(to_numpy(std::move(values), {count}),
                                   to_numpy(std::move(gradients), {count, width}));
           })
      .def("count_outside",
           [](const Surrogate& s, Point points) {
             const std::size_t width = s.parameters().size();
             std::size_t outside = 0;
             for (std::size_t at = 0; at < span_of(points).size(); at += width)
               outside += s.covers(span_of(points).subspan(at, width)) ? 0 : 1;
             return outside;
           })
      .def_property_readonly("around", [](const Surrogate& s) { return s.region().around; })
      .def_property_readonly("radius", [](const Surrogate& s) { return s.region().radius; })
      .def_property_readonly("parameters", &Surrogate::parameters)
      .def_property_readonly("size", &Surrogate::size)
      .def_property_readonly("outcome", &Surrogate::outcome)
      .def("save", &Surrogate::save, Long())
      .def("to_words",
           [](const Surrogate& s) {
             std::vector<Word> words = s.to_words();
             const std::size_t count = words.size();
             return to_numpy(std::move(words), {count});
           })
      .def_static("from_words", [](const Input<Word>& words) {
        return Surrogate::from_words({span_of(words).begin(), span_of(words).end()});
      });
  // NOLINTNEXTLINE(performance-unnecessary-value-param): another thread could append to it
  module.def(
      "surrogate", [](const PauliSum& op, Circuit circuit, const State& state,
                      const std::vector<double>& around, double radius, const Options& options) {
        return long_call([&] { return surrogate(op, circuit, state, {around, radius}, options); });
      });
  module.def("holds_surrogate", holds_surrogate);
  module.def("load_surrogate", load_surrogate, Long());
}

}  // namespace paulium::python

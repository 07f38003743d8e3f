#include "bindings.hpp"

namespace paulium::python {
namespace {

template <class T>
py::array_t<T> flat(std::vector<T> values) {
  const std::size_t size = values.size();
  return to_numpy(std::move(values), {size});
}

void bind_matrices(py::module_& module) {
  module.def("to_matrix",
             [](const PauliSum& op) { return flat(long_call([&] { return op.to_matrix(); })); });
  module.def("to_sparse_matrix", [](const PauliSum& op) {
    SparseMatrix matrix = long_call([&] { return op.to_sparse_matrix(); });
    return py::make_tuple(flat(std::move(matrix.values)), flat(std::move(matrix.columns)),
                          flat(std::move(matrix.row_starts)));
  });
  module.def("from_matrix", [](const Input<Complex>& entries, double threshold) {
    const LongCall call;
    return PauliSum::from_matrix(span_of(entries), threshold);
  });
  module.def("from_sparse_matrix", [](std::size_t side, const Input<std::int64_t>& rows,
                                      const Input<std::int64_t>& columns,
                                      const Input<Complex>& values, double threshold) {
    const LongCall call;
    return PauliSum::from_sparse_matrix(side, span_of(rows), span_of(columns), span_of(values),
                                        threshold);
  });
  module.def("apply", [](const PauliSum& op, const Input<Complex>& vector, bool big) {
    return flat(long_call([&] { return op.apply(span_of(vector), bit_order(big)); }));
  });
}

using Product = PauliSum (*)(const PauliSum&, const PauliSum&, const Options&, Outcome&);

void bind_product(py::module_& module, const char* name, Product product) {
  module.def(name, [product](const PauliSum& a, const PauliSum& b, const Options& options) {
    const LongCall call;
    Outcome dropped;
    const PauliSum result = product(a, b, options, dropped);
    return std::pair(dropped, result);
  });
}

}  // namespace

void bind_algebra(py::module_& module) {
  using Sums = const std::vector<PauliSum>&;
  bind_matrices(module);
  bind_product(module, "multiply", multiply_reporting);
  bind_product(module, "commutator", commutator_reporting);
  bind_product(module, "anticommutator", anticommutator_reporting);
  module.def("power", power, Long());
  module.def("group_commuting", group_commuting, Long());
  module.def(
      "lie_closure",
      [](Sums generators, std::optional<std::size_t> most) {
        return lie_closure(generators, most);
      },
      Long());
}

}  // namespace paulium::python

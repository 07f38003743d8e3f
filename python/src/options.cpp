#include "bindings.hpp"

namespace paulium::python {
namespace {

/// For signal handlers: makes every run of this process save and stop.
auto wrap_up = std::make_unique<StopSource>();

void set_progress(Options& options, const py::function& callback) {
  // Options are copied without the GIL, so they hold no reference: keep_alive does.
  options.progress = [function = py::handle(callback)](const Progress& progress) {
    call_python([&] { function(progress.done, progress.total, progress.terms); });
  };
}

/// The fields of Python's class, in order.
py::dict fields_of(const Stats& stats) {
  return py::dict(
      "peak_terms"_a = stats.peak_terms, "seconds"_a = stats.seconds, "stages"_a = stats.stages,
      "exchanges"_a = stats.exchanges, "bytes_sent"_a = stats.bytes_sent, "simd"_a = stats.simd,
      "threads"_a = stats.threads, "ranks"_a = stats.ranks,
      "resumed_from_gate"_a = stats.resumed_from_gate, "memory_limited"_a = stats.memory_limited,
      "stalled_seconds"_a = stats.stalled_seconds, "bytes_awaited"_a = stats.bytes_awaited,
      "imbalance"_a = stats.imbalance, "suggested_threshold"_a = stats.suggested_threshold,
      "over_budget"_a = stats.over_budget, "worst_imbalance"_a = stats.worst_imbalance,
      "bytes_spilled"_a = stats.bytes_spilled, "checkpoint_outdated"_a = stats.checkpoint_outdated,
      "symmetry_order"_a = stats.symmetry_order, "wrapped"_a = stats.wrapped,
      "device_stages"_a = stats.device_stages);
}

template <class Figures>
py::class_<Figures> bind_figures(py::module_& module, const char* name) {
  return py::class_<Figures>(module, name)
      .def_readonly("error_bound", &Figures::error_bound)
      .def_readonly("discarded_norm", &Figures::discarded_norm)
      .def("stats", [](const Figures& figures) { return fields_of(figures.stats); });
}

}  // namespace

TermFunction term_function(py::handle function) {
  return [function](const TermBlock& block) {
    call_python([&] {
      const std::size_t terms = block.coefficients.size();
      const std::vector<std::size_t> shape{terms, block.words};
      const py::array_t<Complex> c(std::vector{terms}, block.coefficients.data());
      const Input<Complex> result(function(
          py::array_t<Word>(shape, block.x.data()), py::array_t<Word>(shape, block.z.data()),
          block.real ? c.attr("real").attr("copy")() : py::object(c)));
      std::copy_n(result.data(), terms, block.coefficients.begin());
    });
  };
}

void bind_options(py::module_& module) {
  module.def("side_by_side",
             [](std::size_t count, const py::function& call, const Options& options) {
               const LongCall long_call;
               side_by_side(
                   count, [&](std::size_t k) { call_python([&] { call(k); }); }, options);
             });
  module.def("traced", [](const py::function& calls) { return traced([&] { calls(); }); });

  py::enum_<Weight>(module, "Weight")
      .value("pauli", Weight::pauli)
      .value("xy", Weight::xy)
      .value("majorana", Weight::majorana);
  py::enum_<Picture>(module, "Picture")
      .value("heisenberg", Picture::heisenberg)
      .value("schrodinger", Picture::schrodinger);
  py::enum_<Basis>(module, "Basis").value("pauli", Basis::pauli).value("centered", Basis::centered);
  py::enum_<Device>(module, "Device").value("cpu", Device::cpu).value("cuda", Device::cuda);
  py::class_<Options>(module, "Options")
      .def(py::init())
      .def_readwrite("threshold", &Options::threshold)
      .def_readwrite("max_weight", &Options::max_weight)
      .def_readwrite("max_terms", &Options::max_terms)
      .def_readwrite("max_memory", &Options::max_memory)
      .def_readwrite("spill", &Options::spill)
      .def_property(
          "checkpoint", [](const Options& options) { return options.checkpoint; },
          [](Options& options, const std::filesystem::path& folder) {
            options.checkpoint = folder;
            options.checkpoint_token = wrap_up->get_token();
          })
      .def_readwrite("checkpoint_every", &Options::checkpoint_every)
      .def_readwrite("max_seconds", &Options::max_seconds)
      .def_readwrite("picture", &Options::picture)
      .def_readwrite("basis", &Options::basis)
      .def_readwrite("device", &Options::device)
      .def_readwrite("symmetry", &Options::symmetry)
      .def_readwrite("reorder", &Options::reorder)
      .def_readwrite("threads", &Options::threads)
      .def_readwrite("comm", &Options::comm)
      .def_readwrite("weight", &Options::weight)
      .def_readwrite("weight_decay", &Options::weight_decay)
      .def_readwrite("max_error", &Options::max_error)
      .def_readwrite("sample", &Options::sample)
      .def_readwrite("seed", &Options::seed)
      .def_readwrite("check_only", &Options::check_only)
      .def_readwrite("rule_name", &Options::rule_name)
      .def(
          "set_rule",
          [](Options& options, const py::function& rule) { options.rule = term_function(rule); },
          py::keep_alive<1, 2>())
      .def("set_progress", set_progress, py::keep_alive<1, 2>());
  module.def("check_options", check_options);
  module.def("option_table", [] {
    py::list rows;
    for (const OptionInfo& option : option_table())
      rows.append(
          py::make_tuple(option.name, option.kind, option.meaning, option.calls, option.needs));
    return rows;
  });
  module.def("request_checkpoint", [] { wrap_up->request_stop(); });
  module.def("checkpoint_requested", [] { return wrap_up->stop_requested(); });
  module.def("forget_checkpoint_request", [] { wrap_up = std::make_unique<StopSource>(); });
  module.def("default_stats", [] { return fields_of({}); });
  module.def("thread_count", thread_count);

  bind_figures<Outcome>(module, "Outcome");
  bind_figures<Outcomes>(module, "Outcomes");
  bind_figures<Profile>(module, "Profile").def_readonly("values", &Profile::values);
}

}  // namespace paulium::python

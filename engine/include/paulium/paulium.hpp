// Everything in the Paulium library.
#pragma once

#include "paulium/algebra/circuit.hpp"
#include "paulium/algebra/labels.hpp"
#include "paulium/algebra/lattices.hpp"
#include "paulium/algebra/pauli_string.hpp"
#include "paulium/algebra/weight.hpp"
#include "paulium/engine/algebra.hpp"
#include "paulium/engine/echo.hpp"
#include "paulium/engine/info.hpp"
#include "paulium/engine/models.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/propagate.hpp"
#include "paulium/engine/solvers.hpp"
#include "paulium/engine/state.hpp"
#include "paulium/transport/collectives.hpp"
#include "paulium/transport/comm.hpp"

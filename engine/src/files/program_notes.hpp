// A checkpoint stores the operations that remain, and not a place in the circuit, so that it
// resumes rightly in a version that schedules gates in another order.
#pragma once

#include <span>

#include "files/notes.hpp"
#include "schedule/program.hpp"

namespace paulium::engine {

void put_program(Notes& notes, std::span<const Operation> operations);
Program get_program(Notes& notes);

}  // namespace paulium::engine

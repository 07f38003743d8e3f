#include "storage/size_switches.hpp"

namespace paulium::engine {

constinit SizeSwitches size_switches;

}  // namespace paulium::engine

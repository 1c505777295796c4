#include "cli/serve/outputs.hpp"

namespace beltvision::cli {

void require_modbus() {
  throw InputError("This beltvision was built without Modbus. Install libmodbus-dev, and build it again.");
}

std::unique_ptr<Output> open_modbus(const ModbusSettings& /*settings*/, const Fleet& /*fleet*/) {
  require_modbus();
  return nullptr;
}

}  // namespace beltvision::cli

#include "cli/serve/outputs.hpp"

namespace beltvision::cli {

void require_mqtt() {
  throw InputError("This beltvision was built without MQTT. Install libmosquitto-dev, and build it again.");
}

std::unique_ptr<Output> open_mqtt(const MqttSettings& /*settings*/, const std::string& /*name*/,
                                  const Fleet& /*fleet*/, Outboxes& /*outboxes*/,
                                  const std::set<std::string>& /*past_cameras*/) {
  require_mqtt();
  return nullptr;
}

}  // namespace beltvision::cli

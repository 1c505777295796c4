// The ways of talking to the plant that need a library of their own. A build may lack any of them.
#pragma once

#include <set>

#include "cli/serve/plant.hpp"

namespace beltvision::cli {

class Fleet;
struct Outboxes;

// It works on threads of its own until it is destroyed, and only reads the cameras' latest status.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  // Empty if it works.
  [[nodiscard]] virtual std::string problem() const { return ""; }
};

// These throw an InputError if the build lacks it.
void require_modbus();
void require_mqtt();

// Throws an InputError if the address cannot be listened on.
std::unique_ptr<Output> open_modbus(const ModbusSettings& settings, const Fleet& fleet);
// A broker that is away is no error. `name` tells this service from others, unless a client id is set.
// The broker may still hold the state of `past_cameras`.
std::unique_ptr<Output> open_mqtt(const MqttSettings& settings, const std::string& name, const Fleet& fleet,
                                  Outboxes& outboxes, const std::set<std::string>& past_cameras);

// As sd_notify(). It does nothing outside systemd.
void tell_systemd(const char* state);

}  // namespace beltvision::cli

#include "executable.hpp"

namespace ostraka {

detail::compiled::Executable& Program::executable() const {
  if (!executable_) throw Error("this Program is empty; assign it one from compile first");
  return *executable_;
}

AnyShardedView Program::operator[](std::string_view name) const {
  return executable().port(name).view;
}

void Program::bind(std::string_view name, const AnyShardedView& view) const {
  executable().bind(name, view);
}

void Program::run(const detail::Execution& exec) const { executable().run(exec); }

std::vector<Communication> Program::communications() const { return executable().communications(); }

std::string Program::explain() const { return executable().explain(); }

}  // namespace ostraka

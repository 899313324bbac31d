// Prints the patch that ports the file or tree that it is given.
#include <crosswarp/port.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto report = crosswarp::port({.source = argv[1], .mode = crosswarp::PortMode::diff});
  std::cout << (report ? report->patch : report.error().message);
  return report ? 0 : 1;
}

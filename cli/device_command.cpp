#include <memory>

#include "commands.h"
#include "crosswarp/device.h"
#include "machine_option.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

struct DeviceArguments {
  std::vector<std::string> names;
  MachineOption machine;
  bool json = false;
  bool list = false;
  bool full = false;
  bool quick = false;
};

int print_machine(const Result<Machine>& machine, const DeviceArguments& arguments) {
  if (!machine) return fail(machine.error());
  print_result(arguments.json ? to_json(*machine) : describe(*machine));
  return exit_done;
}

int print_named_gpus(const DeviceArguments& arguments) {
  if (arguments.names.size() == 1 && names_a_file(arguments.names[0]))
    return print_machine(load_machine(arguments.names[0]), arguments);
  std::vector<GpuModel> models;
  for (const std::string& name : arguments.names) {
    const Result<GpuModel> model = find_gpu(name);
    if (!model) return fail(model.error());
    models.push_back(*model);
  }
  print_result(arguments.json ? to_json(machine_with(models)) : describe(models));
  return exit_done;
}

int run_device(DeviceArguments arguments) {
  if (arguments.list && !arguments.json) {
    print_result(describe_architectures());
    return exit_done;
  }
  if (arguments.list) {
    for (const Architecture& each : gpu_architectures()) arguments.names.emplace_back(each.name);
  }
  if (!arguments.names.empty()) return print_named_gpus(arguments);

  DiscoveryOptions options;
  // JSON is saved for later, when what it left out can no longer be asked.
  if (arguments.full || arguments.json) options.libraries = VendorLibraries::always;
  if (arguments.quick) options.libraries = VendorLibraries::never;
  return print_machine(arguments.machine.machine(options), arguments);
}

void add_device_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<DeviceArguments>();
  CLI::App& command =
      *app.add_subcommand("device", "Show the GPUs present, or the facts of named ones");
  CLI::Option* names =
      command
          .add_option("GPU", arguments->names,
                      "An architecture, product or PCI id, such as gfx942 or H100; several are "
                      "compared")
          ->type_name("");
  CLI::Option* list =
      command.add_flag("--list", arguments->list, "List every GPU that is known")->excludes(names);
  CLI::Option* machine = arguments->machine.add_to(command)->excludes(names, list);
  CLI::Option* full =
      command.add_flag("--full", arguments->full, "Always ask NVML and amd-smi, as --json does")
          ->excludes(names, list, machine);
  command.add_flag("--quick", arguments->quick, "Never ask them: read the kernel's files alone")
      ->excludes(names, list, machine, full);
  command.add_flag("--json", arguments->json, "Print JSON, which --machine reads on any machine");
  command.callback([arguments, &status] { status = run_device(*arguments); });
}

const Subcommand device_subcommand("device", add_device_command);

}  // namespace
}  // namespace crosswarp::cli

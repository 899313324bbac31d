// What vLLM asks of amd-smi and the runtime about the machine's GPUs.
#include <fmt/core.h>

#include "base/text.h"
#include "select/inputs.h"
#include "select/tables.h"
#include "select/vllm.h"

namespace crosswarp::selection {
namespace {

/// As Python indexes a list: a negative position counts from its end. Null if it is outside.
template <class T>
const T* python_item(const std::vector<T>& items, int64_t position) {
  if (position < 0) position += std::ssize(items);
  return position >= 0 && position < std::ssize(items) ? &items[position] : nullptr;
}

Decision no_such_gpu(int64_t position, size_t count) {
  return refuse("IndexError", fmt::format("there is no GPU {}", position),
                {false, {fmt::format("the machine has {}", counted(count, "AMD GPU"))}});
}

Decision visible_devices(const Question& question) {
  const std::string hip(question.text("hip_visible_devices"));
  const std::string cuda(question.text("cuda_visible_devices"));
  if (question.is_latest() ? hip.empty() : !question.has("hip_visible_devices")) {
    return choose(question.has("cuda_visible_devices") ? Value(cuda) : Value(),
                  {given_that("HIP_VISIBLE_DEVICES is not set, so nothing changes")});
  }
  if (cuda.empty())
    return choose(hip, {given_that("CUDA_VISIBLE_DEVICES takes the text of HIP_VISIBLE_DEVICES")});
  if (cuda == hip) return choose(cuda, {given_that("both variables have the same text")});
  return refuse(
      question.is_latest() ? "ValueError" : "AssertionError",
      fmt::format("HIP_VISIBLE_DEVICES is '{}' and CUDA_VISIBLE_DEVICES is '{}': set only "
                  "one, or give both the same text",
                  hip, cuda),
      check(false, question.fact("cuda_visible_devices"), "the same text as HIP's, or none",
            {{"cuda_visible_devices", hip}}));
}

/// CUDA_VISIBLE_DEVICES once vLLM has been imported.
std::string_view device_list_of(const Question& question) {
  if (question.has("cuda_visible_devices")) return question.text("cuda_visible_devices");
  const GpuVariables& variables = question.machine->variables;
  for (const std::string_view name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"}) {
    const auto found = variables.find(name);
    if (found != variables.end() && !found->second.empty()) return found->second;
  }
  return "";
}

Decision physical_device_id(const Question& question) {
  const int64_t device = question.number("device_id");
  const std::string_view list = device_list_of(question);
  if (list.empty()) return choose(device, {given_that("CUDA_VISIBLE_DEVICES is not set")});
  const std::string fact = fmt::format("CUDA_VISIBLE_DEVICES is {}", list);
  const Words entries = words_of(list);
  const std::string* entry = python_item(entries, device);
  if (entry == nullptr) {
    return refuse("IndexError", fmt::format("CUDA_VISIBLE_DEVICES has no entry {}", device),
                  question.between("device_id", 0, std::ssize(entries) - 1), given_that(fact));
  }
  const std::optional<int64_t> position = parse_integer(*entry);
  if (!position || contains(*entry, "x")) {
    return refuse("ValueError", fmt::format("vLLM takes only numbers as GPUs, not '{}'", *entry),
                  check(false, fact, "a list of numbers"));
  }
  return choose(*position,
                {given_that(fmt::format("{}, whose entry {} is {}", fact, device, *entry))});
}

Decision name_of_pci_id(const Question& question, int64_t id, std::string market_name) {
  std::string name;
  for_each_row_of("device_names.tsv", question.profile, [&](Row row) {
    if (parse_unsigned(row[0], 16) == static_cast<uint64_t>(id)) name = row[2];
  });
  if (!name.empty())
    return choose(name, {given_that(fmt::format("vLLM has a name for the PCI id {:#x}", id))});
  return choose(std::move(market_name),
                {given_that(fmt::format(
                    "vLLM has no name for the PCI id {:#x}, so it takes the product's", id))});
}

/// The GPU that the runtime numbers `device_id`; null if there is none.
const Gpu* visible_gpu(const Question& question) {
  const std::vector<const Gpu*> gpus = question.machine->visible(Vendor::amd);
  const int64_t device = question.number("device_id");
  return device >= 0 && device < std::ssize(gpus) ? gpus[device] : nullptr;
}

Decision device_name(const Question& question) {
  if (question.has("pci_id")) {
    return name_of_pci_id(question, question.number("pci_id"),
                          std::string(question.text("market_name")));
  }
  Decision position = physical_device_id(question);
  if (position.refusal) return position;
  const std::vector<const Gpu*> gpus = physical_amd_gpus(*question.machine);
  const Gpu* const* gpu = python_item(gpus, std::get<int64_t>(position.value));
  if (gpu == nullptr) return no_such_gpu(std::get<int64_t>(position.value), gpus.size());
  Decision decision = name_of_pci_id(question, (*gpu)->pci_id, (*gpu)->name);
  decision.why.insert(decision.why.begin(), position.why.begin(), position.why.end());
  if (const Gpu* used = visible_gpu(question);
      used != nullptr && used != *gpu && !question.has("cuda_visible_devices")) {
    warn(decision, fmt::format("vLLM names the GPU at {}, but the program runs on the {} at {}",
                               (*gpu)->pci_address, used->name, used->pci_address));
  }
  return decision;
}

Decision device_capability(const Question& question) {
  if (std::optional<Decision> refusal = refusal_of_capability(question)) return std::move(*refusal);
  return choose(
      Settings{{"major", int64_t{question.gpu.major}}, {"minor", int64_t{question.gpu.minor}}},
      {question.capability(true, "")});
}

Result<Decision> total_memory(const Question& question) {
  const Gpu* gpu = visible_gpu(question);
  if (gpu == nullptr)
    return no_such_gpu(question.number("device_id"), question.machine->visible(Vendor::amd).size());
  if (gpu->memory_bytes == 0) {
    return Error{
        fmt::format("the memory of the {} is not known", gpu->name),
        "ask on the machine itself, or give --machine a file from `crosswarp device --json`"};
  }
  return choose(
      static_cast<int64_t>(gpu->memory_bytes),
      {given_that(fmt::format("the driver reports that many bytes for the {}", gpu->name))});
}

Decision device_count(const Question& question) {
  const size_t count = question.machine->visible(Vendor::amd).size();
  return choose(
      static_cast<int64_t>(count),
      {given_that(fmt::format("a program sees {} of the machine's {}", count,
                              counted(physical_amd_gpus(*question.machine).size(), "AMD GPU")))});
}

Decision fully_connected(const Question& question) {
  const Machine& machine = *question.machine;
  const std::vector<const Gpu*> gpus = physical_amd_gpus(machine);
  const Words ids = words_of(question.text("physical_device_ids"));
  std::vector<size_t> positions;
  for (const std::string& id : ids) {
    const int64_t number = parse_integer(id).value_or(0);
    const Gpu* const* gpu = python_item(gpus, number);
    if (gpu == nullptr) return no_such_gpu(number, gpus.size());
    positions.push_back(*gpu - machine.gpus.data());
  }
  for (size_t i = 0; i < positions.size(); ++i) {
    for (size_t j = i + 1; j < positions.size(); ++j) {
      const GpuLink* link = machine.link(positions[i], positions[j]);
      if (link != nullptr && link->direct && link->kind == LinkKind::xgmi) continue;
      const std::string fact =
          fmt::format("GPUs {} and {} {}", ids[i], ids[j],
                      link == nullptr                ? "have no known link"
                      : link->kind == LinkKind::xgmi ? "are more than one hop apart"
                                                     : "are joined by PCIe");
      Decision decision = decide(check(false, fact, "a direct XGMI link"));
      if (link == nullptr) decision.logged.push_back(fact);
      return decision;
    }
  }
  return decide(given_that(positions.size() < 2 ? "fewer than two GPUs need no link"
                                                : "a direct XGMI link joins every pair"));
}

}  // namespace

void add_vllm_device_rules(Rules& rules) {
  rules.push_back({.name = "visible-devices",
                   .subject = Subject::nothing,
                   .inputs = "hip_visible_devices? cuda_visible_devices?",
                   .summary = "CUDA_VISIBLE_DEVICES after vLLM is imported",
                   .answer = visible_devices});
  rules.push_back({.name = "physical-device-id",
                   .upstream_name = "device_id_to_physical_device_id",
                   .subject = Subject::machine,
                   .inputs = "device_id cuda_visible_devices?",
                   .summary = "The position of a visible GPU among all the machine's",
                   .answer = physical_device_id});
  rules.push_back({.name = "get_device_name",
                   .subject = Subject::machine,
                   .inputs = "device_id cuda_visible_devices? pci_id? market_name",
                   .summary = "The name under which vLLM looks for tuned kernels",
                   .answer = device_name});
  rules.push_back({.name = "get_device_capability",
                   .summary = "The major and minor that the runtime reports",
                   .answer = device_capability});
  rules.push_back({.name = "get_device_total_memory",
                   .subject = Subject::machine,
                   .inputs = "device_id",
                   .summary = "A GPU's memory in bytes",
                   .answer = total_memory});
  rules.push_back({.name = "device_count",
                   .subject = Subject::machine,
                   .summary = "The number of visible AMD GPUs",
                   .answer = device_count});
  rules.push_back({.name = "is_fully_connected",
                   .subject = Subject::machine,
                   .inputs = "physical_device_ids",
                   .summary = "Whether a direct XGMI link joins every pair of some GPUs",
                   .answer = fully_connected});
}

}  // namespace crosswarp::selection

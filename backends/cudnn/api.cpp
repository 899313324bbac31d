#include "cudnn/api.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "vendor/library.h"

namespace crosswarp::graph::cudnn {
namespace {

Outcome<Api> open_api() {
  const Outcome<vendor::Library> library = vendor::open_library({"libcudnn.so.9"});
  if (!library) {
    return declined(library.error().message + "; install cuDNN 9, such as nvidia-cudnn-cu13");
  }
  Api found{};
  size_t (*get_version)() = nullptr;
  std::vector<std::string> missing;
  library->bind(get_version, "cudnnGetVersion", missing);
  library->bind(found.error_string, "cudnnGetErrorString", missing);
  library->bind(found.last_error_string, "cudnnGetLastErrorString", missing);
  library->bind(found.create_handle, "cudnnCreate", missing);
  library->bind(found.set_stream, "cudnnSetStream", missing);
  library->bind(found.create, "cudnnBackendCreateDescriptor", missing);
  library->bind(found.destroy, "cudnnBackendDestroyDescriptor", missing);
  library->bind(found.finalize, "cudnnBackendFinalize", missing);
  library->bind(found.set, "cudnnBackendSetAttribute", missing);
  library->bind(found.get, "cudnnBackendGetAttribute", missing);
  library->bind(found.execute, "cudnnBackendExecute", missing);
  if (const Outcome<> complete = library->check_complete(missing); !complete) {
    return complete.error();
  }
  found.version = static_cast<int64_t>(get_version());
  return found;
}

std::vector<void*> raw_pointers(std::span<const Descriptor> descriptors) {
  std::vector<void*> pointers(descriptors.size());
  std::ranges::transform(descriptors, pointers.begin(), &Descriptor::raw);
  return pointers;
}

}  // namespace

const Api& api() {
  static const auto* const opened = new Outcome<Api>(open_api());
  if (!*opened) fail(opened->error());
  return **opened;
}

void fail(const Failure& failure) { throw Failure{failure.code, failure.message}; }

void decline(std::string reason) { throw declined(std::move(reason)); }

// cuDNN lists each configuration that it tried as JSON, then the failed check and those around it,
// innermost first, each as "Warning: STATUS; Reason: TEXT". Only the innermost tells anything.
std::string last_reasons() {
  constexpr size_t most_reasons = 6;
  constexpr std::string_view engine_mark = "{\"engineId\":";
  std::string text(16384, '\0');
  api().last_error_string(text.data(), text.size() - 1);
  text.resize(text.find('\0'));
  std::vector<std::string> reasons;
  std::string engine;
  bool is_innermost = true;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.starts_with(engine_mark)) {
      line.remove_prefix(engine_mark.size());
      engine = fmt::format("engine {}: ", take_until(line, ','));
      is_innermost = true;
    } else if (!line.empty() && is_innermost && reasons.size() < most_reasons) {
      std::string reason = to_utf8(line.substr(line.starts_with("Warning: ") ? 9 : 0));
      if (const size_t at = reason.find("; Reason: "); at != std::string::npos) {
        reason.replace(at, 10, ", ");
      }
      if (std::ranges::count(reasons, engine + reason) == 0) reasons.push_back(engine + reason);
      is_innermost = false;
    }
  }
  return join(reasons, "; ");
}

void check(int status) {
  if (status == STATUS_SUCCESS) return;
  const std::string reasons = last_reasons();
  decline(fmt::format("cuDNN answers {}{}{}", api().error_string(status),
                      reasons.empty() ? "" : ": ", reasons));
}

struct Descriptor::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (raw) destroy(raw);
  }

  int (*destroy)(void*) = api().destroy;
  void* raw = nullptr;
  std::vector<Descriptor> kept;
};

Descriptor::Descriptor(int kind) : state_(std::make_shared<State>()) {
  check(api().create(kind, &state_->raw));
}

void* Descriptor::raw() const { return state_->raw; }

const Descriptor& Descriptor::set(int attribute, int type, int64_t count,
                                  const void* values) const {
  check(api().set(raw(), attribute, type, count, values));
  return *this;
}

const Descriptor& Descriptor::set(int attribute, std::span<const Descriptor> others) const {
  state_->kept.insert(state_->kept.end(), others.begin(), others.end());
  std::vector<void*> pointers = raw_pointers(others);
  pointers.push_back(nullptr);  // An empty list too needs an address.
  return set(attribute, TYPE_BACKEND_DESCRIPTOR, std::ssize(others),
             static_cast<const void*>(pointers.data()));
}

const Descriptor& Descriptor::set(int attribute, const Descriptor& other) const {
  return set(attribute, {&other, 1});
}

const Descriptor& Descriptor::finalize() const {
  check(api().finalize(raw()));
  return *this;
}

int64_t Descriptor::count(int attribute, int type) const {
  int64_t found = 0;
  check(api().get(raw(), attribute, type, 0, &found, nullptr));
  return found;
}

std::vector<int> Descriptor::enumerators(int attribute, int type) const {
  constexpr int64_t room = 64;
  std::vector<int> values(room);
  int64_t found = 0;
  check(api().get(raw(), attribute, type, room, &found, values.data()));
  values.resize(std::min(found, room));
  return values;
}

std::string Descriptor::text(int attribute) const {
  int64_t size = count(attribute, TYPE_CHAR);
  std::string value(size, '\0');
  check(api().get(raw(), attribute, TYPE_CHAR, size, &size, value.data()));
  return value.substr(0, value.find('\0'));
}

std::vector<Descriptor> Descriptor::descriptors(int attribute, int kind, int64_t room) const {
  std::vector<Descriptor> values;
  if (room == 0) return values;
  while (std::ssize(values) < room) values.emplace_back(kind).state_->kept.push_back(*this);
  int64_t found = 0;
  check(api().get(raw(), attribute, TYPE_BACKEND_DESCRIPTOR, room, &found,
                  static_cast<void*>(raw_pointers(values).data())));
  values.resize(std::min(found, room));
  return values;
}

}  // namespace crosswarp::graph::cudnn

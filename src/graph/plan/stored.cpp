// What users store: built graphs, kernel caches and device properties. docs/graph-plans.md has the
// formats.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "graph/formats/ir_json.h"
#include "graph/plan/state.h"

namespace crosswarp::graph {
namespace plan {
namespace {

using Json = nlohmann::json;

constexpr std::string_view graph_magic = "crosswarp-graph ";
constexpr uint64_t graph_format_version = 1;
constexpr int cache_format_version = 1;
constexpr size_t max_json_bytes = size_t{64} << 20;
constexpr int max_json_depth = 32;

Failure unreadable(std::string_view what, std::string_view cause) {
  return reported(
      {ErrorCode::INVALID_VALUE, fmt::format("cannot load the {}: {}", what, to_utf8(cause))});
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// Throws for text that is no JSON object, or is beyond the limits.
Json parse_object(std::string_view text) {
  if (text.size() > max_json_bytes) throw std::length_error("it is larger than 64 MiB");
  Json parsed = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
    if (depth > max_json_depth) throw std::length_error("it nests more than 32 deep");
    return true;
  });
  if (!parsed.is_object()) throw std::invalid_argument("it is not a JSON object");
  return parsed;
}

Json recipe_to_json(const std::string& backend, const Recipe& recipe) {
  Json knobs = Json::object();
  for (const auto& [engine, choices] : recipe.choices) {
    for (const auto& [type, value] : choices) knobs[engine][std::string(name_of(type))] = value;
  }
  Json json{{"backend", backend},
            {"is_reference", recipe.is_reference},
            {"fuses", recipe.fuses},
            {"barred_engines", recipe.barred_engines},
            {"knobs", knobs}};
  for (const auto& [node, name] : recipe.configurations) {
    json["configurations"][std::to_string(node)] = name;
  }
  return json;
}

/// Engines and knobs that this version lacks are passed over: they steer speed, not results.
Recipe recipe_from_json(const Json& json) {
  Recipe recipe{json.at("is_reference").get<bool>(), json.at("fuses").get<bool>(),
                json.at("barred_engines").get<std::set<std::string>>()};
  for (const auto& engine : json.at("knobs").items()) {
    for (const auto& knob : engine.value().items()) {
      const std::optional<KnobType> type = parse_enum<KnobType>(knob.key());
      if (!type) continue;
      if (!knob.value().is_number_integer()) throw std::invalid_argument("a knob is no integer");
      recipe.choices[engine.key()][*type] = knob.value().get<int64_t>();
    }
  }
  const Json configurations = json.value("configurations", Json::object());
  for (const auto& entry : configurations.items()) {
    const std::optional<uint64_t> node = parse_unsigned(entry.key());
    if (!node) throw std::invalid_argument("a configuration names no node");
    recipe.configurations[*node] = entry.value().get<std::string>();
  }
  return recipe;
}

Outcome<> load_ir(Graph::State& state, std::string_view text) {
  Outcome<Ir> ir = from_json(text);
  if (!ir) return reported(ir.error());
  state.ir = std::move(*ir);
  state.nodes_added = state.ir.nodes.size();
  return {};
}

/// `bytes` follows the magic.
Outcome<> load_built(Graph& graph, Graph::State& state, std::string_view bytes) {
  const std::optional<uint64_t> version = parse_unsigned(take_until(bytes, ' '));
  if (version > graph_format_version) {
    return unreadable("graph", "it is damaged, or a later version wrote it. Upgrade crosswarp");
  }
  const std::string_view checksum = take_until(bytes, '\n');
  constexpr std::string_view damaged = "it is damaged or cut short. Build and serialize it again";
  if (version != graph_format_version || checksum != to_hex(hash_bytes(bytes))) {
    return unreadable("graph", damaged);
  }
  std::string backend;
  Recipe recipe;
  try {
    const Json json = parse_object(take_until(bytes, '\n'));
    backend = json.at("backend").get<std::string>();
    recipe = recipe_from_json(json);
  } catch (const std::exception&) {
    return unreadable("graph", damaged);
  }
  if (Outcome<> loaded = load_ir(state, bytes); !loaded) return loaded;
  if (Outcome<> fixed = graph.build_operation_graph(); !fixed) return fixed;
  if (Outcome<> ready = state.prepare_to_plan(); !ready) return ready;
  // Another back end's choices mean nothing here, and a forced one never falls back.
  const bool is_kept =
      backend == state.backend.name && !(state.backend.is_forced && recipe.is_reference);
  state.list(is_kept ? recipe : Recipe{.is_reference = !state.backend.plugin});
  Outcome<> built = graph.build_plans(BuildPolicy::HEURISTICS_CHOICE);
  if (built || state.plans[0].recipe.configurations.empty()) return built;
  // The library's configuration does not build here, and another may.
  if (Outcome<> listed = graph.create_plans({Heuristic::A, Heuristic::FALLBACK}); !listed) {
    return listed;
  }
  return graph.build_plans(BuildPolicy::HEURISTICS_CHOICE);
}

}  // namespace
}  // namespace plan

Outcome<std::string> Graph::serialize() const {
  const Outcome<const plan::Plan*> chosen = state_->plan_at(std::nullopt);
  if (!chosen) return chosen.error();
  const std::string body = plan::recipe_to_json(state_->backend.name, (*chosen)->recipe).dump() +
                           '\n' + graph::to_json(state_->program->ir());
  return fmt::format("{}{} {}\n{}", plan::graph_magic, plan::graph_format_version,
                     to_hex(hash_bytes(body)), body);
}

Outcome<> Graph::deserialize(std::string_view bytes) {
  Graph loaded;
  loaded.state_->cache = state_->cache;
  loaded.state_->device_properties = state_->device_properties;
  if (bytes.starts_with(plan::graph_magic)) {
    Outcome<> built =
        plan::load_built(loaded, *loaded.state_, bytes.substr(plan::graph_magic.size()));
    if (!built) return built;
  } else if (trim(plan::without_byte_order_mark(bytes).substr(0, 4096)).starts_with('{')) {
    if (Outcome<> read = plan::load_ir(*loaded.state_, bytes); !read) return read;
  } else {
    return plan::unreadable("graph",
                            "it is damaged, or is neither the result of serialize() nor a graph's "
                            "JSON. Build and serialize it again");
  }
  *this = std::move(loaded);
  return {};
}

KernelCache::KernelCache() : state_(std::make_unique<State>()) {}
KernelCache::~KernelCache() = default;

size_t KernelCache::size() const {
  const std::lock_guard held(state_->lock);
  return state_->recipes.size();
}

std::string KernelCache::serialize() const {
  const std::lock_guard held(state_->lock);
  plan::Json plans = plan::Json::array();
  for (const auto& [entry, recipe] : state_->recipes) {
    plans.push_back(plan::recipe_to_json(entry.first, recipe));
    plans.back()["graph"] = entry.second;
  }
  return plan::Json{{"schema", plan::cache_format_version}, {"plans", plans}}.dump();
}

Outcome<> KernelCache::deserialize(std::string_view json) {
  decltype(State::recipes) recipes;
  try {
    const plan::Json parsed = plan::parse_object(json);
    if (parsed.at("schema") != plan::cache_format_version) {
      return plan::unreadable("kernel cache", "a later version wrote it. Upgrade crosswarp");
    }
    if (!parsed.at("plans").is_array()) throw std::invalid_argument("its plans are not a list");
    for (const plan::Json& entry : parsed.at("plans")) {
      recipes[{entry.at("backend").get<std::string>(), entry.at("graph").get<std::string>()}] =
          plan::recipe_from_json(entry);
    }
  } catch (const std::exception& error) {
    return plan::unreadable("kernel cache",
                            fmt::format("{}. Start from an empty cache", error.what()));
  }
  const std::lock_guard held(state_->lock);
  if (state_->was_deserialized || !state_->recipes.empty()) {
    return plan::unreadable("kernel cache", "this one is already in use. Load into a new one");
  }
  state_->was_deserialized = true;
  state_->recipes = std::move(recipes);
  return {};
}

Outcome<DeviceProperties> DeviceProperties::of_device(int device) {
  const Outcome<plan::ChosenBackend> backend = plan::choose_backend();
  if (!backend) return plan::reported(backend.error());
  const Device* gpu = backend->device();
  if (device != (gpu ? gpu->ordinal() : 0)) {
    return plan::reported(
        {ErrorCode::INVALID_CUDA_DEVICE,
         gpu ? fmt::format("device {} is not the current one, which is {}: make it current first",
                           device, gpu->ordinal())
             : fmt::format("there is no device {}: the host is device 0", device)});
  }
  if (gpu && !backend->plugin->device_properties.empty()) {
    return deserialize(backend->plugin->device_properties);
  }
  const std::string name = backend->plugin ? backend->plugin->device : "host";
  plan::Json json{{"schema", 1}, {"backend", backend->name}, {"deviceName", name}};
  if (gpu) json["arch"] = name.substr(0, name.find_first_of(", "));
  return deserialize(json.dump());
}

Outcome<DeviceProperties> DeviceProperties::deserialize(std::string_view json) {
  try {
    plan::parse_object(json);
  } catch (const std::exception& error) {
    return plan::unreadable(
        "device properties",
        fmt::format("{}. Give the text that their serialize() returned", error.what()));
  }
  DeviceProperties properties;
  properties.json_ = plan::without_byte_order_mark(json);
  return properties;
}

}  // namespace crosswarp::graph

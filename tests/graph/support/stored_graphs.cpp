#include "stored_graphs.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "graph/formats/ir_json.h"
#include "random_graph.h"

namespace crosswarp::graph::test {
namespace storing {
namespace {

constexpr std::array<const char*, 22> odd_numbers{"0",
                                                  "1",
                                                  "1",
                                                  "2",
                                                  "2",
                                                  "3",
                                                  "4",
                                                  "5",
                                                  "8",
                                                  "16",
                                                  "33",
                                                  "-1",
                                                  "-2",
                                                  "2147483647",
                                                  "4294967296",
                                                  "70368744177664",
                                                  "9223372036854775807",
                                                  "-9223372036854775808",
                                                  "1e400",
                                                  "0.5",
                                                  "null",
                                                  R"({"real":"nan"})"};

/// Another value of the same kind, such as another enumerator of the same enumeration.
std::string another(const std::string& value, uint8_t choice) {
  if (value == "true" || value == "false") return value == "true" ? "false" : "true";
  if (!value.starts_with('"')) return odd_numbers[choice % odd_numbers.size()];
  for (const std::string_view list :
       {enumerators_of(DataType{}), enumerators_of(Op{}), enumerators_of(Reordering{}),
        enumerators_of(PointwiseMode{}), enumerators_of(ResampleMode{})}) {
    if (!detail::enumerator_index(list, value.substr(1, value.size() - 2))) continue;
    const auto count = static_cast<int>(std::count(list.begin(), list.end(), ',')) + 1;
    return '"' + std::string(detail::enumerator_at(list, choice % count)) + '"';
  }
  return R"("<&\"\\\u0000")";
}

/// The writer puts each value last on a line of its own.
void edit_line(std::string& json, size_t at, uint8_t kind, uint8_t choice) {
  const size_t begin = json.rfind('\n', at) + 1;
  size_t end = std::min(json.find('\n', begin), json.size());
  if (kind % 64 == 0) return json.resize(at);
  if (kind % 16 == 1) {
    json.erase(begin, end - begin);
    return;
  }
  if (end > begin && json[end - 1] == ',') --end;
  const size_t start = json.rfind(' ', end - 1) + 1;
  if (start <= begin || start >= end || json.find_first_of("[]{}", start) < end) return;
  const std::string value = json.substr(start, end - start);
  const std::string replacement = another(value, choice);
  if (kind % 4 != 2) {
    json.replace(start, value.size(), replacement);
    return;
  }
  // The same change in every list keeps the dims of different tensors in step.
  const std::string entry = "  " + value;
  for (size_t next = 0; (next = json.find(entry, next)) != std::string::npos; next += 2) {
    const char after = json[next + entry.size()];
    if (after == ',' || after == '\n') json.replace(next + 2, value.size(), replacement);
  }
}

bool is_quick_to_run(const Ir& ir) {
  for (const TensorPtr& tensor : tensors_of(ir.nodes)) {
    if (volume(tensor->dims) > 20'000 || span_bytes(*tensor) > 1'000'000) return false;
  }
  return std::all_of(ir.nodes.begin(), ir.nodes.end(), [](const Node& node) {
    const Dims& window = node.list("window");
    return std::all_of(window.begin(), window.end(), [](int64_t length) { return length < 10; });
  });
}

Verdict refusal(Fate fate, const Failure& failure) {
  const bool says_why = failure.code != ErrorCode::OK && failure.message.size() > 20;
  return {says_why ? fate : Fate::broke_a_promise, failure.message};
}

}  // namespace
}  // namespace storing

std::vector<uint64_t> test_seeds(uint64_t count) {
  uint64_t first = 1;
  uint64_t last = count;
  if (const char* range = std::getenv("CROSSWARP_TEST_SEEDS")) {
    char* end = nullptr;
    first = last = std::strtoull(range, &end, 10);
    if (*end == '-') last = std::strtoull(end + 1, &end, 10);
    if (end == range || *end != '\0' || first > last) {
      throw std::invalid_argument("CROSSWARP_TEST_SEEDS must be a seed, or two as in 1-5000");
    }
  }
  std::vector<uint64_t> seeds;
  for (uint64_t seed = first; seed <= last; ++seed) seeds.push_back(seed);
  return seeds;
}

std::string stored_random_graph(uint64_t seed) {
  const Ir ir = random_graph(seed).ir;
  for (const TensorPtr& tensor : tensors_of(ir.nodes)) {
    if (seed % 2 == 0 || !tensor->has_inferred_dims) continue;
    tensor->dims.clear();
    if (tensor->is_virtual) tensor->strides.clear();
  }
  return to_json(ir);
}

std::string edited(std::string json, std::string_view edits) {
  for (; edits.size() >= 4 && !json.empty(); edits.remove_prefix(4)) {
    const auto byte = [&](size_t index) { return static_cast<uint8_t>(edits[index]); };
    storing::edit_line(json, (byte(0) * 256 + byte(1)) * json.size() / 65536, byte(2), byte(3));
  }
  return json;
}

Verdict try_stored_graph(std::string_view bytes) {
  Graph graph;
  if (const Outcome<> read = graph.deserialize(bytes); !read) {
    return storing::refusal(Fate::unreadable, read.error());
  }
  const std::string written = graph.to_json();
  if (const Outcome<Ir> again = from_json(written); !again || to_json(*again) != written) {
    return {Fate::broke_a_promise, "what was read does not survive being written"};
  }
  if (!graph.to_svg().ends_with("</svg>\n")) return {Fate::broke_a_promise, "it is not drawn"};
  if (const Outcome<> built = graph.build({Heuristic::A}); !built) {
    return storing::refusal(Fate::invalid, built.error());
  }
  if (!storing::is_quick_to_run(graph.ir())) return {Fate::built, ""};
  const Outcome<> ran = graph.warm_up();
  return ran ? Verdict{Fate::ran, ""} : storing::refusal(Fate::built, ran.error());
}

}  // namespace crosswarp::graph::test

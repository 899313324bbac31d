// From what a user types, or a driver reports, to a row of the database. A name that could mean
// two architectures is refused: "RTX 6000" was sold as Turing, Ada and Blackwell.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "device/architecture.h"

namespace crosswarp {
namespace {

constexpr size_t longest_gpu_name = 200;
constexpr std::string_view list_help = "`crosswarp device --list` shows every GPU";

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// A product's name in lower-case words, without those that only name a brand.
struct NameWords {
  std::vector<std::string> words;
  std::optional<Vendor> vendor;

  std::string key() const { return join(words, ""); }
};

NameWords words_of_name(std::string_view name) {
  std::string text = lower_case(name);
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  NameWords result;
  for (const std::string_view word : split(text, ' ')) {
    if (is_one_of(word, {"nvidia", "geforce", "tesla"})) {
      result.vendor = Vendor::nvidia;
    } else if (is_one_of(word, {"amd", "radeon", "instinct"})) {
      result.vendor = Vendor::amd;
    } else if (!is_one_of(word, {"", "r", "tm", "gpu", "graphics", "generation"})) {
      result.words.emplace_back(word);
    }
  }
  return result;
}

/// In the order of `gpu_products()`.
const std::vector<NameWords>& words_of_products() {
  static const std::vector<NameWords> all = [] {
    std::vector<NameWords> names;
    for (const GpuProduct& product : gpu_products()) names.push_back(words_of_name(product.name));
    return names;
  }();
  return all;
}

/// Whether a last word tells forms of one chip apart, as in "A100-SXM4-80GB".
bool names_a_form(std::string_view word) {
  for (const std::string_view prefix : {"sxm", "hbm", "nvl"}) {
    if (word.starts_with(prefix)) return true;
  }
  if (word.ends_with("gb")) return is_all_digits(word.substr(0, word.size() - 2));
  if (word.ends_with('g')) return is_all_digits(word.substr(0, word.size() - 1));
  return is_one_of(word, {"pcie", "oam", "vf", "hf", "3e", "ac", "laptop", "mobile", "max", "q",
                          "workstation", "server", "edition", "dual", "slot"});
}

/// Whether some consecutive words of `name` spell `key`.
bool has_run(const NameWords& name, std::string_view key) {
  for (size_t first = 0; first < name.words.size(); ++first) {
    std::string_view rest = key;
    for (size_t i = first; i < name.words.size() && rest.starts_with(name.words[i]); ++i) {
      rest.remove_prefix(name.words[i].size());
    }
    if (rest.empty()) return true;
  }
  return false;
}

/// The products of that very name, or failing any, those whose name includes it.
std::vector<GpuModel> products_called(const NameWords& name) {
  const std::string key = name.key();
  std::vector<GpuModel> exact;
  std::vector<GpuModel> partial;
  auto next_words = words_of_products().begin();
  for (const GpuProduct& product : gpu_products()) {
    const NameWords& words = *next_words++;
    if (name.vendor && name.vendor != product.architecture->vendor) continue;
    // "MI300" is what people call the MI300A and the MI300X.
    const bool lacks_letter =
        key.starts_with("mi") && (has_run(words, key + 'x') || has_run(words, key + 'a'));
    if (!has_run(words, key) && !lacks_letter) continue;
    (words.key() == key ? exact : partial)
        .push_back({product.architecture, &product, std::string(product.architecture->name)});
  }
  // "Ti" or "64" alone is no name, even if only one product has it.
  constexpr size_t shortest_part = 4;
  if (key.size() < shortest_part) partial.clear();
  return exact.empty() ? partial : exact;
}

std::vector<GpuModel> family_called(const NameWords& name) {
  std::vector<GpuModel> members;
  for (const Architecture& each : gpu_architectures()) {
    if (words_of_name(each.family).key() == name.key())
      members.push_back({&each, nullptr, std::string(each.name)});
  }
  return members;
}

std::string listed_with_or(std::vector<std::string> choices) {
  constexpr size_t most_choices = 8;
  if (choices.size() > most_choices) choices.resize(most_choices);
  return with_or(choices);
}

/// The names that start as `name` does, or else those that are spelt most like it. They
/// keep a first letter, since a K80 is no misspelt Radeon 880M.
std::vector<std::string> names_near(const NameWords& name) {
  static const auto known = [] {
    std::vector<std::pair<std::string, std::string_view>> all;
    const auto add = [&](std::string_view each) {
      all.emplace_back(words_of_name(each).key(), each);
    };
    for (const Architecture& each : gpu_architectures()) add(each.name);
    for (const GpuProduct& product : gpu_products()) add(product.name);
    std::ranges::reverse(all);  // Newer GPUs are likelier.
    return all;
  }();
  const std::string key = name.key();
  std::vector<std::string> near;
  std::vector<std::string_view> keys;
  for (const auto& [each_key, each_name] : known) {
    if (each_key[0] == key[0] || is_all_digits(key.substr(0, 1))) keys.emplace_back(each_key);
    if (key.size() > 2 && each_key.starts_with(key)) near.emplace_back(each_name);
  }
  if (!near.empty()) return near;
  constexpr size_t most_guesses = 3;
  while (near.size() < most_guesses) {
    const std::string_view best = nearest(key, keys);
    if (best.empty()) break;
    std::erase(keys, best);
    for (const auto& [each_key, each_name] : known) {
      if (each_key == best) near.emplace_back(each_name);
    }
  }
  return near;
}

Error unknown_gpu(std::string_view name) {
  const std::vector<std::string> near = names_near(words_of_name(name));
  return {fmt::format("'{}' is not a GPU or an architecture that crosswarp knows", name),
          near.empty() ? std::string(list_help)
                       : fmt::format("did you mean {}? {}", listed_with_or(near), list_help)};
}

Result<GpuModel> only_architecture_among(const std::vector<GpuModel>& matches,
                                         std::string_view name) {
  if (matches.empty()) return unknown_gpu(name);
  GpuModel model = matches.front();
  if (matches.size() > 1) model.product = nullptr;
  if (std::ranges::count(matches, model.architecture, &GpuModel::architecture) ==
      std::ssize(matches))
    return model;
  std::vector<std::string> choices;
  choices.reserve(matches.size());
  for (const GpuModel& each : matches) {
    choices.push_back(each.product ? fmt::format("{} ({})", each.product->name, each.target)
                                   : each.target);
  }
  return Error{fmt::format("'{}' could be more than one architecture", name),
               "choose " + listed_with_or(choices)};
}

std::vector<GpuModel> models_called(std::string_view name) {
  NameWords words = words_of_name(name);
  std::vector<GpuModel> matches = family_called(words);
  while (matches.empty() && !words.words.empty()) {
    matches = products_called(words);
    if (!names_a_form(words.words.back())) break;
    words.words.pop_back();
  }
  return matches;
}

/// Where two products share a PCI id, AMD's tools print "MI250X/MI250".
Result<GpuModel> find_by_product_name(std::string_view name) {
  std::vector<GpuModel> matches;
  for (const std::string_view part : split(name, '/')) {
    const std::vector<GpuModel> models = models_called(part);
    if (models.empty()) return unknown_gpu(name);
    matches.insert(matches.end(), models.begin(), models.end());
  }
  return only_architecture_among(matches, name);
}

/// "gfx90a:sramecc+:xnack-". Nothing if it does not start with an architecture.
std::optional<Result<GpuModel>> find_gfx_target(std::string_view target) {
  std::string_view rest = target;
  const Architecture* architecture = architecture_named(take_until(rest, ':'));
  if (architecture == nullptr || architecture->vendor != Vendor::amd) return std::nullopt;
  std::string open(architecture->default_features);
  for (size_t count = std::ranges::count(target, ':'); count > 0; --count) {
    const std::string_view setting = take_until(rest, ':');
    const std::string_view feature = setting.substr(0, setting.size() - 1);
    const size_t at = open.find(feature);
    if (!is_one_of(setting, {"sramecc+", "sramecc-", "xnack+", "xnack-"}) ||
        at == std::string::npos) {
      return Error{
          fmt::format("'{}' has a setting that {} does not take, or takes it twice: '{}'", target,
                      architecture->name, setting),
          fmt::format("write it as {}{}", architecture->name, architecture->default_features)};
    }
    open.erase(at, feature.size());
  }
  return GpuModel{architecture, nullptr, std::string(target)};
}

/// "sm_90a", "sm90", "compute_90" or "9.0".
std::optional<GpuModel> find_sm_target(std::string_view target) {
  std::string digits;
  for (const std::string_view prefix : {"sm", "sm_", "compute_"}) {
    if (target.starts_with(prefix)) digits = target.substr(prefix.size());
  }
  if (const size_t dot = target.find('.'); dot != std::string_view::npos) {
    const std::string_view minor = target.substr(dot + 1);
    if (minor.size() == 1 || (minor.size() == 2 && !is_all_digits(minor)))
      digits = fmt::format("{}{}", target.substr(0, dot), minor);
  }
  const char suffix = digits.empty() ? '\0' : digits.back();
  const bool has_suffix = suffix == 'a' || suffix == 'f';
  const Architecture* architecture =
      architecture_named("sm_" + digits.substr(0, digits.size() - (has_suffix ? 1 : 0)));
  if (architecture == nullptr) return std::nullopt;
  if (has_suffix && architecture->major < (suffix == 'a' ? 9 : 10)) return std::nullopt;
  return GpuModel{architecture, nullptr, "sm_" + digits};
}

/// "1002:74a1", or "0x74a1" under either vendor.
std::vector<GpuModel> models_of_pci_id(std::string_view text) {
  std::vector<GpuModel> models;
  for (const Vendor vendor : {Vendor::nvidia, Vendor::amd}) {
    const std::string own =
        fmt::format("{:04x}:", vendor == Vendor::amd ? amd_pci_vendor : nvidia_pci_vendor);
    const size_t prefix = text.starts_with("0x") ? 2 : text.starts_with(own) ? own.size() : 0;
    if (prefix == 0 || text.size() != prefix + 4) continue;
    const auto id = static_cast<uint16_t>(parse_unsigned(text.substr(prefix), 16).value_or(0));
    if (const Architecture* architecture = architecture_of_pci_id(vendor, id)) {
      const std::vector<const GpuProduct*> products = products_of_pci_id(vendor, id);
      models.push_back({architecture, products.size() == 1 ? products.front() : nullptr,
                        std::string(architecture->name)});
    }
  }
  return models;
}

Result<GpuModel> find_amd_gpu(std::string_view name) {
  Result<GpuModel> model = find_gpu(name);
  if (model && model->architecture->vendor != Vendor::amd) {
    return Error{fmt::format("'{}' is NVIDIA's, not an AMD GPU architecture", name),
                 fmt::format("name one such as gfx942 or MI300X; {}", list_help)};
  }
  return model;
}

}  // namespace

std::string GpuModel::runtime_name() const {
  if (architecture->vendor == Vendor::nvidia) return std::string(architecture->name);
  return product != nullptr ? target + std::string(architecture->default_features) : target;
}

Result<GpuModel> find_gpu(std::string_view name) {
  if (name.size() > longest_gpu_name) {
    return Error{fmt::format("a GPU's name has at most {} characters", longest_gpu_name),
                 std::string(list_help)};
  }
  const std::string lower = lower_case(trim(name));
  if (std::optional<Result<GpuModel>> model = find_gfx_target(lower)) return std::move(*model);
  if (std::optional<GpuModel> model = find_sm_target(lower)) return std::move(*model);
  if (const std::vector<GpuModel> models = models_of_pci_id(lower); !models.empty())
    return only_architecture_among(models, name);
  return find_by_product_name(name);
}

Result<std::string> amd_target(std::string_view name) {
  const Result<GpuModel> model = find_amd_gpu(name);
  if (!model) return model.error();
  return model->target;
}

Result<const Architecture*> find_architecture(std::string_view target) {
  const Result<GpuModel> model = find_amd_gpu(target);
  if (!model) return model.error();
  return model->architecture;
}

}  // namespace crosswarp

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "base/resources.h"
#include "base/text.h"
#include "device_properties.h"

namespace crosswarp {
namespace {

std::string target_of_gpu(std::string_view name) {
  const Result<GpuModel> model = find_gpu(name);
  return model ? model->target : "refused";
}

TEST(gpu_database, has_limits_and_sources_for_every_architecture) {
  for (const Architecture& each : gpu_architectures()) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(each.has("wave32") != each.has("wave64"));
    EXPECT_GT(each.static_shared_bytes, 0U);
    EXPECT_LE(each.static_shared_bytes, each.shared_bytes);
    EXPECT_LE(each.shared_bytes, each.unit_shared_bytes);
    EXPECT_LE(each.block_threads, each.unit_threads);
    EXPECT_GT(each.grid_size[2], 0U);
    EXPECT_EQ(sources_of(each).size(), 4U);
  }
}

TEST(gpu_database, lists_only_features_that_it_explains) {
  for_each_row(resource("data/architectures.tsv"), [](Row row) {
    for (const std::string_view feature : split(row[5], ' ')) {
      EXPECT_TRUE(find_gpu(row[0])->architecture->has(feature)) << row[0] << " " << feature;
    }
  });
}

TEST(gpu_database, finds_every_product_by_name_and_by_pci_id) {
  for (const GpuProduct& product : gpu_products()) {
    ASSERT_NE(product.architecture, nullptr) << product.name;
    EXPECT_EQ(target_of_gpu(product.name), product.architecture->name) << product.name;
    for (const uint16_t id : product.pci_ids) {
      EXPECT_EQ(architecture_of_pci_id(product.architecture->vendor, id), product.architecture)
          << product.name;
    }
  }
}

TEST(gpu_database, gives_a_pci_id_one_architecture) {
  std::set<std::pair<char, std::string_view>> seen;
  for_each_row(resource("data/devices/pci_ids.tsv"), [&](Row row) {
    for (const std::string_view id : split(row[1], ' ')) {
      EXPECT_TRUE(seen.emplace(row[0][0], id).second) << id;
    }
  });
}

TEST(gpu_database, reads_the_capability_from_the_name) {
  const std::tuple<const char*, unsigned, unsigned> cases[] = {
      {"sm_103", 10, 3}, {"sm_89", 8, 9}, {"gfx90a", 9, 0}, {"gfx942", 9, 4}, {"gfx1201", 12, 0}};
  for (const auto& [name, major, minor] : cases) {
    const Architecture& found = *find_gpu(name)->architecture;
    EXPECT_EQ(std::pair(found.major, found.minor), std::pair(major, minor)) << name;
  }
}

TEST(gpu_names, are_taken_as_drivers_and_people_write_them) {
  const std::pair<const char*, const char*> cases[] = {
      {"mi300x", "gfx942"},
      {"MI300", "gfx942"},
      {"AMD_Instinct_MI300X_HF", "gfx942"},
      {"AMD Instinct MI250X / MI250", "gfx90a"},
      {"7900xtx", "gfx1100"},
      {" GFX90A:xnack+ ", "gfx90a:xnack+"},
      {"1002:74a1", "gfx942"},
      {"0x2330", "sm_90"},
      {"NVIDIA A100-SXM4-80GB", "sm_80"},
      {"NVIDIA H100 80GB HBM3", "sm_90"},
      {"NVIDIA GeForce RTX 3060 Laptop GPU", "sm_86"},
      {"NVIDIA RTX 6000 Ada Generation", "sm_89"},
      {"a10", "sm_86"},
      {"Hopper", "sm_90"},
      {"9.0", "sm_90"},
      {"compute_90a", "sm_90a"},
      {"sm120f", "sm_120f"},
  };
  for (const auto& [name, target] : cases) EXPECT_EQ(target_of_gpu(name), target) << name;
}

TEST(gpu_names, that_could_mislead_are_refused) {
  for (const char* name :
       {"RTX 6000", "Ampere", "AMD H100", "sm_80a", "sm_35", "gfx94", "Ti", "MI3",
        "gfx942:xnack+:xnack-", "gfx942:", "H100/MI300X", "AMD Radeon Graphics"}) {
    EXPECT_EQ(target_of_gpu(name), "refused") << name;
  }
}

TEST(gpu_inputs, are_read_safely) {
  const std::vector<std::string_view> pieces = split(
      "0|1|2|-|,|,|.|.|:|+|/| |\"|GPU-a|MIG-|gfx942|xnack-|sm_|90|RTX|MI300|0x|99999999999|\xff",
      '|');
  std::mt19937 random(20260101);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (size_t count = random() % 7; count > 0; --count) text += pieces[random() % pieces.size()];
    ASSERT_EQ(properties::device_inputs_are_read_safely(text), "") << text;
  }
}

TEST(saved_machines, are_read_safely_with_any_byte_changed) {
  Machine machine = *load_machine("gfx1011,sm_88");
  machine.links.push_back({0, 1});
  apply_variables(machine, {{"HIP_VISIBLE_DEVICES", "0,\"caf\xe9"}});
  ASSERT_TRUE(machine_from_json(to_json(machine)));
  const std::string saved = to_json(machine);
  std::mt19937 random(20260101);
  for (int round = 0; round < 100; ++round) {
    std::string text = saved;
    text[random() % text.size()] = "09\"[]{},-e\\"[random() % 11];
    ASSERT_EQ(properties::device_inputs_are_read_safely(text), "") << text;
  }
}

}  // namespace
}  // namespace crosswarp

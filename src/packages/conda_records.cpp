#include <nlohmann/json.hpp>

#include "packages/folders.h"
#include "packages/package.h"

namespace crosswarp::packages {
namespace {

constexpr size_t conda_record_limit_bytes = size_t{256} << 20;

/// Takes three members from a record without building it: PyTorch's runs to megabytes.
class CondaRecordReader : public nlohmann::json::json_sax_t {
 public:
  explicit CondaRecordReader(Package& package) : package_(package) {}

  bool string(std::string& value) override {
    if (depth_ == 1 && member_ == "name") package_.name = value;
    if (depth_ == 1 && member_ == "version") package_.version = value;
    if (depth_ == 2 && member_ == "files" && may_be_binary(value)) {
      package_.files.push_back({.path = (package_.folder / value).lexically_normal()});
    }
    return true;
  }
  bool key(std::string& name) override {
    if (depth_ == 1) member_ = name;
    return true;
  }
  bool start_object(size_t) override { return ++depth_ < depth_limit; }
  bool start_array(size_t) override { return ++depth_ < depth_limit; }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const std::string&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception&) override {
    return false;
  }

 private:
  static constexpr int depth_limit = 64;

  Package& package_;
  std::string member_;
  int depth_ = 0;
};

}  // namespace

std::optional<Package> parse_conda_record(std::string_view json, const fs::path& prefix) {
  Package package{.installer = Installer::conda, .folder = prefix, .is_python = false};
  CondaRecordReader reader(package);
  if (!nlohmann::json::sax_parse(json, &reader) || package.name.empty()) return std::nullopt;
  return package;
}

PackageList read_conda_packages(const fs::path& prefix) {
  PackageList list;
  for (const FolderEntry& entry : list_folder(prefix / "conda-meta")) {
    if (!entry.name.ends_with(".json")) continue;
    const fs::path path = prefix / "conda-meta" / entry.name;
    const Result<std::string> text = read_file(path, conda_record_limit_bytes);
    if (!text) {
      list.unreadable.push_back(text.error());
    } else if (std::optional<Package> package = parse_conda_record(*text, prefix)) {
      list.packages.push_back(std::move(*package));
    } else {
      list.unreadable.push_back(
          {path.string() + " is not a record of a conda package", "reinstall the package"});
    }
  }
  return list;
}

}  // namespace crosswarp::packages

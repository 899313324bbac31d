// Commands for the user to paste. Doctor runs none of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "doctor/exam.h"

namespace crosswarp::doctor {

/// Quoted, if need be, so that a shell takes it as one word and expands nothing in it.
std::string shell_word(std::string_view text);

/// Installs into the examined environment, with the tool that made it.
std::string install_command(const Exam& exam, const std::vector<std::string>& requirements,
                            std::string_view options = {}, std::string_view index = {});

std::string uninstall_command(const Exam& exam, const std::vector<std::string>& names);

/// Puts back the files of the very version that is installed, wherever and by whatever it was.
std::string reinstall_command(const packages::Package& package);

std::string upgrade_command(const packages::Package& package);

/// Installs the version of `provider` that `user` requires. Empty unless both are packages, and
/// another version is installed.
std::string command_to_agree(const Exam& exam, const packages::Package* user,
                             const packages::Package* provider);

/// Where the builds with a tag such as "cu121" or "rocm6.2" are; empty for an unknown tag.
std::string index_for_build(std::string_view tag);

/// `export NAME=VALUE`, or `unset NAME` for an empty value.
std::string variable_command(std::string_view name, std::string_view value);

/// A list of paths, such as LD_LIBRARY_PATH, with `entries` in front and nowhere else.
std::string with_entries(std::string_view list, const std::vector<std::string>& entries);

/// Takes away the entry of LD_LIBRARY_PATH or LD_PRELOAD that chose `file`. False if none did.
bool drop_entry_of(const loader::LoadedFile& file, loader::System& system);

/// The commands that turn the variables of `before` into those of `after`.
std::string variable_commands(const loader::System& before, const loader::System& after);

/// How to keep the loader from choosing `file`, by whatever rule it did.
std::string avoid_step(const Exam& exam, const loader::LoadedFile& file);

}  // namespace crosswarp::doctor

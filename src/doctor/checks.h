#pragma once

#include <array>

#include "doctor/exam.h"

namespace crosswarp::doctor {

// Each is in checks/, in a file named after the fault.
void check_wrong_gpu_build(Exam& exam);
void check_package_overlap(Exam& exam);
void check_package_files_missing(Exam& exam);
void check_library_corrupt(Exam& exam);
void check_driver_stub(Exam& exam);
void check_driver_missing(Exam& exam);
void check_driver_mismatch(Exam& exam);
void check_device_inaccessible(Exam& exam);
void check_library_not_on_path(Exam& exam);
void check_library_wrong_major(Exam& exam);
void check_library_missing(Exam& exam);
void check_library_shadowed(Exam& exam);
void check_cudnn_parts_mixed(Exam& exam);
void check_symbol_version_missing(Exam& exam);
void check_cxx_abi_mismatch(Exam& exam);
void check_symbol_missing(Exam& exam);
void check_executable_stack(Exam& exam);
void check_load_order_conflict(Exam& exam);
void check_cudnn_part_missing(Exam& exam);
void check_package_version_mismatch(Exam& exam);
void check_runtime_duplicated(Exam& exam);
void check_driver_too_old(Exam& exam);
void check_gpu_code(Exam& exam);  ///< gpu-code-missing and ptx-too-new, from code_gaps.cpp.
void check_kernel_data_missing(Exam& exam);
void check_unread(Exam& exam);

/// Where several explain one failure, the first wins.
inline constexpr std::array checks = {
    check_wrong_gpu_build,
    check_package_overlap,
    check_package_files_missing,
    check_library_corrupt,
    check_driver_stub,
    check_driver_missing,
    check_driver_mismatch,
    check_device_inaccessible,
    check_library_not_on_path,
    check_library_wrong_major,
    check_library_missing,
    check_library_shadowed,
    check_cudnn_parts_mixed,
    check_symbol_version_missing,
    check_cxx_abi_mismatch,
    check_symbol_missing,
    check_executable_stack,
    check_load_order_conflict,
    check_cudnn_part_missing,
    check_package_version_mismatch,
    check_runtime_duplicated,
    check_driver_too_old,
    check_gpu_code,
    check_kernel_data_missing,
    check_unread,
};

}  // namespace crosswarp::doctor

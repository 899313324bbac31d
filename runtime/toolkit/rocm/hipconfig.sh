#!/bin/sh
# Stands for ROCm's hipconfig, which ends an answer with a newline only when asked to.
root=@QUOTED_ROOT@
flags=" -D__HIP_PLATFORM_HCC__= -D__HIP_PLATFORM_AMD__= -I$root/include"
[ $# -gt 0 ] || set -- --full
for option do
  case $option in
    -p | --path | -R | --rocmpath) printf %s "$root" ;;
    -l | --hipclangpath) printf %s "$root/llvm/bin" ;;
    -C | --cpp_config) printf %s "$flags" ;;
    -c | --compiler) printf clang ;;
    -P | --platform) printf amd ;;
    -r | --runtime) printf rocclr ;;
    -v | --version) printf @HIP_VERSION@ ;;
    -n | --newline) newline=yes ;;
    -f | --full | --check)
      printf '%-15s: %s\n' "HIP version" @HIP_VERSION@ HIP_PATH "$root" ROCM_PATH "$root" \
        HIP_COMPILER clang HIP_PLATFORM amd HIP_RUNTIME rocclr CPP_CONFIG "$flags" \
        HIP_CLANG_PATH "$root/llvm/bin" ;;
    *)
      echo "usage: hipconfig [--path|--rocmpath|--hipclangpath|--cpp_config|--compiler|--platform" \
        "|--runtime|--version|--full|--newline]..." >&2
      [ "$option" = -h ] || [ "$option" = --help ] || exit 2 ;;
  esac
done
[ -z "${newline-}" ] || echo

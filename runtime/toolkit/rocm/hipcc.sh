#!/bin/sh
# Stands for ROCm's hipcc. Compiler caches must see it change with what it runs: @STAMP@
for word do
  case $word in
    --version) echo "HIP version: @HIP_VERSION@" ;;
    --short-version) echo "@HIP_VERSION@"; exit ;;
  esac
done
exec @QUOTED_CROSSWARP@ rocm-compiler @QUOTED_ROOT@ hipcc "$@"

# Sourced by the other scripts: the repository's root, and installing what is missing.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build python3-pip libcli11-dev libfmt-dev nlohmann-json3-dev
  libtomlplusplus-dev libxxhash-dev libgtest-dev clang-19 lld-19 clang-tools-19 llvm-19-dev
  libomp-19-dev libopenblas0 libelf-dev libzstd-dev liblz4-dev zlib1g-dev libhwy-dev ccache)

# Installs those of the named Debian packages that are not there yet.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "note: this is not Debian or Ubuntu, so install your system's form of: $*" >&2
    return
  fi
  local missing=() package sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "installing ${missing[*]}" >&2
  mkdir -p "$root/build"
  (
    flock 8
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  ) 8>"$root/build/apt.lock"
}

venv=$root/build/venv
requirements=$root/tests/requirements.txt

# Makes the virtual environment if there is none, and passes the arguments to its `pip install`.
pip_install() {
  mkdir -p "$root/build"
  (
    flock 9
    if [ ! -x "$venv/bin/pip" ]; then
      python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
      python3 -m venv "$venv"
    fi
    "$venv/bin/python" -m pip install --quiet --no-compile "$@" >&2
  ) 9>"$root/build/venv.lock"
}

# Installs the tests' requirements, unless that is done. uv unpacks PyTorch's 4 GB in half of pip's
# time, but does not know of an index that pip was given. Only PyTorch's GPU compiler needs Triton.
need_requirements() {
  mkdir -p "$root/build"
  (
    flock 7
    cmp -s "$requirements" "$venv/requirements.txt" && exit
    pip_install --constraint "$requirements" nanobind uv
    if [[ $("$venv/bin/python" -m pip config list) == *index* ]] ||
      ! "$venv/bin/uv" pip install --quiet --system-certs --python "$venv/bin/python" \
        --cache-dir "$root/build/uv" --excludes <(echo triton) --requirement "$requirements"; then
      pip_install --requirement "$requirements"
    fi
    cp "$requirements" "$venv/"
  ) 7>"$root/build/requirements.lock"
}

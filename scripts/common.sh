# Sourced by the other scripts: the repository's root, and installing what is missing.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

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
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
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

# shellcheck shell=bash
# Shared by scripts/demo, scripts/test and .ci/run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# What building and running Fencepost needs on Debian and Ubuntu. With `a|b`, the first that the system offers is used.
# shellcheck disable=SC2034
build_packages=(
    g++ cmake ninja-build pkg-config python3 glslang-tools
    libvulkan-dev 'vulkan-utility-libraries-dev|vulkan-validationlayers-dev' mesa-vulkan-drivers
    libspdlog-dev nlohmann-json3-dev libxxhash-dev libdw-dev
    spirv-headers spirv-tools 'spirv-tools-dev|spirv-tools' 'spirv-tools-headers|spirv-tools'
    libcli11-dev libglm-dev libstb-dev libglfw3-dev
)

# shellcheck disable=SC2034
test_packages=("${build_packages[@]}" libgtest-dev libgmock-dev libbenchmark-dev libx11-dev xvfb xauth dpkg-dev file)

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

is_offered() { [[ $(apt-cache policy "$1" 2>/dev/null) =~ Candidate:\ [0-9] ]]; }

# install_packages PACKAGE...
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt-get, so install its equivalents of these yourself: $*" >&2
        return
    fi
    local package missing=() chosen=() sudo=()
    for package; do
        is_installed "${package%|*}" || is_installed "${package#*|}" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing missing packages: ${missing[*]}"
    "${sudo[@]}" apt-get update -qq || echo "Some package lists could not be updated; trying with those at hand" >&2
    for package in "${missing[@]}"; do
        if LC_ALL=C is_offered "${package%|*}"; then chosen+=("${package%|*}"); else chosen+=("${package#*|}"); fi
    done
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=300 install -qq --yes --no-install-recommends "${chosen[@]}" >/dev/null
}

# build DIRECTORY [CMAKE_OPTION...] [-- TARGET...]
build() {
    local directory=$1 options=()
    shift
    while (($#)) && [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    [[ -f $directory/CMakeCache.txt ]] || options+=(-G Ninja)
    cmake -S "$root" -B "$directory" --log-level=WARNING "${options[@]}"
    cmake --build "$directory" --parallel "$(nproc)" ${2:+--target "${@:2}"}
}

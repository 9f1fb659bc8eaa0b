# shellcheck shell=bash
# Shared by the scripts and .ci/run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# What building and running Fencepost needs on Debian and Ubuntu. With `a|b`, the first that the system offers is used.
# shellcheck disable=SC2034
build_packages=(
    g++ cmake ninja-build python3 glslang-tools
    libvulkan-dev 'vulkan-utility-libraries-dev|vulkan-validationlayers-dev' mesa-vulkan-drivers
    libspdlog-dev nlohmann-json3-dev libxxhash-dev libdw-dev
    spirv-headers spirv-tools 'spirv-tools-dev|spirv-tools' 'spirv-tools-headers|spirv-tools'
    libcli11-dev libglm-dev libstb-dev libglfw3-dev
)

# shellcheck disable=SC2034
test_packages=("${build_packages[@]}" libgtest-dev libgmock-dev libbenchmark-dev libx11-dev xvfb xauth dpkg-dev file)

# shellcheck disable=SC2034
windows_packages=("${test_packages[@]}" g++-mingw-w64-x86-64-posix clang-19 lld-19 wine wine64 googletest unzip)

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

is_offered() { [[ $(apt-cache policy "$1" 2>/dev/null) =~ Candidate:\ [0-9] ]]; }

# install_packages PACKAGE...
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt-get, so install its equivalents of these yourself: $*" >&2
        return
    fi
    local package missing=() chosen=()
    for package; do
        is_installed "${package%|*}" || is_installed "${package#*|}" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}"
    as_root apt-get update -qq || echo "Some package lists could not be updated; trying with those at hand" >&2
    for package in "${missing[@]}"; do
        if LC_ALL=C is_offered "${package%|*}"; then chosen+=("${package%|*}"); else chosen+=("${package#*|}"); fi
    done
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=300 install -qq --yes --no-install-recommends "${chosen[@]}" >/dev/null
}

# private_apt DIRECTORY TYPE SUITE ARGUMENT...
# Runs apt-get on one suite of the Debian mirror that the system uses. The lists go to DIRECTORY, so it needs no root
# and leaves the system's own alone. TYPE is "deb-src", or "deb" with any options.
private_apt() {
    local mirror
    # shellcheck disable=SC2016
    local query=(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian')
    [[ $("${query[@]}") ]] || as_root apt-get update -qq || true
    mirror=$("${query[@]}" | sed -n 1p)
    if [[ -z $mirror ]]; then
        echo "This needs Debian's archive, and apt is not set up with a mirror of it" >&2
        return 1
    fi
    mkdir -p "$1"/{lists/partial,cache,parts}
    echo "$2 $mirror $3 main" >"$1/sources.list"
    local options=(-qq -o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/parts"
        -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache" -o "APT::Sandbox::User=$(id -un)")
    apt-get "${options[@]}" update
    apt-get "${options[@]}" "${@:4}"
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

# As `build`, for 64-bit Windows.
build_for_windows() {
    local dependencies=$root/build-windows/dependencies
    install_packages "${windows_packages[@]}"
    "$root/scripts/windows-dependencies" "$dependencies"
    build "$1" --toolchain "$root/cmake/windows/clang.cmake" -DCMAKE_{FIND_ROOT,PREFIX}_PATH="$dependencies" "${@:2}"
}

# Sourced by .ci/cross and .ci/package. It builds for other platforms on x86-64 Debian or Ubuntu, and installs what
# that needs.

linux=x86_64-unknown-linux-gnu
windows=x86_64-pc-windows-gnu
arm=aarch64-unknown-linux-gnu
target_dir=$(realpath -m "${CARGO_TARGET_DIR:-target}")

# Tracy needs std::mutex, which MinGW before GCC 13 has only in its "posix" variant.
export CC_x86_64_pc_windows_gnu=${CC_x86_64_pc_windows_gnu:-x86_64-w64-mingw32-gcc-posix}
export CXX_x86_64_pc_windows_gnu=${CXX_x86_64_pc_windows_gnu:-x86_64-w64-mingw32-g++-posix}
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER=$CC_x86_64_pc_windows_gnu
# Without this, the program needs MinGW's libstdc++-6.dll, which Windows does not have.
export CXXSTDLIB_x86_64_pc_windows_gnu=static:-bundle=stdc++

export CC_aarch64_unknown_linux_gnu=${CC_aarch64_unknown_linux_gnu:-aarch64-linux-gnu-gcc}
export CXX_aarch64_unknown_linux_gnu=${CXX_aarch64_unknown_linux_gnu:-aarch64-linux-gnu-g++}
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$CC_aarch64_unknown_linux_gnu

# need PROGRAM PACKAGE...: installs the packages, unless the program is there already.
need() {
    if command -v "$1" >/dev/null; then return; fi
    local as_root
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}"
}

# Prints the folder of the standard library's source. If the toolchain has none, it comes from conda-forge.
std_source() {
    local prefix library=lib/rustlib/src/rust/library version
    prefix=$(rustc --print sysroot)
    if [ ! -d "$prefix/$library" ]; then
        version=$(rustc --version | cut -d ' ' -f 2)
        prefix=$target_dir/rust-src-$version
        if [ ! -d "$prefix/$library" ]; then
            micromamba create -y -q --no-deps -p "$prefix" -c conda-forge "rust-src=$version" >&2 || {
                echo "Rust has no standard library for this target. Install rustup or micromamba." >&2
                return 1
            }
        fi
    fi
    echo "$prefix/$library"
}

# cargo_for TARGET SUBCOMMAND ARGUMENT...: runs Cargo for a target. If rustup cannot supply that target's standard
# library, Cargo builds it from source.
cargo_for() {
    local target=$1 source
    local arguments=("$2" --locked --target "$target" "${@:3}")
    case $target in
    "$windows") need "$CXX_x86_64_pc_windows_gnu" g++-mingw-w64-x86-64-posix ;;
    "$arm") need "$CXX_aarch64_unknown_linux_gnu" g++-aarch64-linux-gnu libc6-dev-arm64-cross ;;
    esac
    if [ -d "$(rustc --print target-libdir --target "$target")" ] ||
        { [ ! -d "$target_dir/rust-src-$(rustc --version | cut -d ' ' -f 2)" ] && rustup target add "$target" 2>/dev/null; }; then
        cargo "${arguments[@]}"
    else
        source=$(std_source)
        # Cargo has no other way to name a source folder outside the toolchain.
        RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source cargo -Zbuild-std "${arguments[@]}"
    fi
}

# output_of TARGET PROFILE: prints the folder that Cargo builds into.
output_of() {
    echo "$target_dir/$1/$([ "$2" = dev ] && echo debug || echo "$2")"
}

# library_of TARGET NAME: prints the file name of a shared library.
library_of() {
    if [ "$1" = "$windows" ]; then echo "$2.dll"; else echo "lib$2.so"; fi
}

# check_imports FILE...: fails if a Windows file imports a DLL that is not part of Windows, such as one of MinGW's.
check_imports() {
    local system='api-ms-win-.*|advapi32|bcrypt|bcryptprimitives|crypt32|dbghelp|gdi32|imm32|iphlpapi|kernel32|msvcrt'
    system+='|ntdll|ole32|opengl32|psapi|secur32|shell32|user32|userenv|ws2_32'
    local file imports
    for file; do
        imports=$(x86_64-w64-mingw32-objdump -p "$file" | sed -n 's/^\s*DLL Name: //p')
        if grep -ivxE "($system)\.dll" <<<"$imports"; then
            echo "$file needs those DLLs, which Windows may not have" >&2
            return 1
        fi
    done
}

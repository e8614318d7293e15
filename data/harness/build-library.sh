#!/bin/bash
# build-library.sh TREE DIRECTORY SYSTEM [OPTION...]
# Builds the project in TREE/src/DIRECTORY as a static library, with $CC, $CXX, $CFLAGS and $CXXFLAGS.
# SYSTEM is cmake, meson, autotools or make; or command: then the first option is a shell command; or sources: then
# each option is a source file, or MACRO=HEADER for a header that holds its code under that macro.
set -u
tree=$1 system=$3
mkdir -p "$tree"/{bin,build,out,staged}
cd "$tree/src/$2" || exit
shift 3
jobs=$(nproc)

# Makefiles name their own compilers and flags, so each name leads to a script that has the last word.
stand_in() {
    local compiler flags name
    read -ra compiler <<<"$1"
    read -ra flags <<<"$2"
    compiler[0]=$(command -v "${compiler[0]}") || { echo "error: $1 is not installed" && exit 1; }
    for name in "${@:3}"; do
        cat >"$tree/bin/$name" <<END
#!/bin/bash
compiler=(${compiler[*]@Q}) flags=(${flags[*]@Q}) kept=()
END
        cat >>"$tree/bin/$name" <<'END'
[[ "$PWD $*" =~ conftest|meson-private|CMakeTmp|CMakeScratch|CompilerId ]] && exec "${compiler[@]}" "$@"
for word; do
    [[ $word =~ ^(-s|-flto.*|-DNDEBUG|-march=native|-Wl,(--no-undefined|-z,defs))$ ]] || kept+=("$word")
done
"${compiler[@]}" "${kept[@]}" "${flags[@]}" -w || exit
[[ -z ${COMPILE_LOG-} ]] || printf '%s\0' "$PWD" "${kept[@]}" >"$COMPILE_LOG/$$-$RANDOM"
END
        chmod +x "$tree/bin/$name"
    done
}
stand_in "$CC" "$CFLAGS" cc gcc clang
stand_in "$CXX" "$CXXFLAGS" c++ g++ clang++
export PATH=$tree/bin:$PATH CC=$tree/bin/clang CXX=$tree/bin/clang++ ASAN_OPTIONS=detect_leaks=0
[[ $tree != *[[:space:]]* ]] || CC=clang CXX=clang++ # builds split these into words
[[ $system == command ]] || unset CFLAGS CXXFLAGS

# Each leaves the headers that the project would install in TREE/staged, or their names in TREE/installing.
case $system in
    cmake)
        cmake -S . -B "$tree/build" -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@" || exit
        cmake --build "$tree/build" -j "$jobs" -- -k
        status=$?
        DESTDIR=$tree/staged cmake --install "$tree/build" >/dev/null 2>&1
        ;;
    meson)
        meson setup "$tree/build" --buildtype=plain --default-library=static -Db_lundef=false "$@" || exit
        ninja -C "$tree/build" -k 0
        status=$?
        DESTDIR=$tree/staged meson install -C "$tree/build" --no-rebuild >/dev/null 2>&1
        ;;
    autotools)
        if [[ ! -f configure ]]; then
            [[ ! -f autogen.sh ]] || NOCONFIGURE=1 bash autogen.sh
            [[ -f configure ]] || autoreconf --install || exit
        fi
        linking=()
        ! grep -q 'enable-static' configure || linking=(--disable-shared --enable-static)
        chmod +x configure
        ./configure "${linking[@]}" "$@" || exit
        make -k -j "$jobs"
        status=$?
        make -k install DESTDIR="$tree/staged" >/dev/null 2>&1
        ;;
    make)
        mapfile -t archives < <(make -qp "$@" 2>/dev/null | sed -n 's/^\([A-Za-z0-9_./-]\+\.a\):.*/\1/p' | sort -u)
        make -k -j "$jobs" "$@" "${archives[@]}" || make -k "$@"
        status=$?
        make -n -k install "$@" 2>/dev/null | grep -E '(^|/|\s)(install|cp)\s' >"$tree/installing"
        ;;
    sources)
        status=0 count=0
        for file; do
            if [[ $file =~ ^([A-Z0-9_]+)=(.*)\.h(.*)$ ]]; then
                header=${file##*[=/]} file=${BASH_REMATCH[2]}_implementation.c${BASH_REMATCH[3]:+c}
                printf '#define %s\n#include "%s"\n' "${BASH_REMATCH[1]}" "$header" >"$file"
            fi
            "$CC" -I. -Iinclude -Isrc -c "./$file" -o "$tree/build/$((++count)).o" || status=1
        done
        ;;
    command)
        export SRC=$tree/src OUT=$tree/out WORK=$tree/build LIB_FUZZING_ENGINE=${LIB_FUZZING_ENGINE--fsanitize=fuzzer}
        export SANITIZER=${SANITIZER-address} FUZZING_ENGINE=${FUZZING_ENGINE-libfuzzer} ARCHITECTURE=${ARCHITECTURE-$HOSTTYPE}
        bash -ec "$1" build "${@:2}"
        status=$?
        ;;
esac
exit "${status-2}"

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

# Old code does these things, and compilers have come to refuse them by default.
legacy=(implicit-function-declaration implicit-int int-conversion incompatible-function-pointer-types
    incompatible-pointer-types return-mismatch declaration-missing-parameter-type enum-constexpr-conversion register
    dynamic-exception-spec increment-bool missing-template-arg-list-after-template-kw)

# Prints the options that make warnings of them again. One that the compiler does not know would spoil every probe.
leniency() {
    local complaints warning
    complaints=$("${@:2}" "${legacy[@]/#/-Wno-error=}" -fsyntax-only -x "$1" /dev/null 2>&1 | sed 's/did you mean.*//')
    for warning in "${legacy[@]}"; do
        [[ $complaints =~ error=${warning}[^a-z-] ]] || echo "-Wno-error=$warning"
    done
}

# Makefiles name their own compilers and flags, so each name leads to a script that has the last word.
# A probe of the build system keeps its own word, since it may want a warning to be an error.
stand_in() {
    local compiler flags lenient name
    read -ra compiler <<<"$2"
    read -ra flags <<<"$3"
    compiler[0]=$(command -v "${compiler[0]}") || { echo "error: $2 is not installed" && exit 1; }
    mapfile -t lenient < <(leniency "$1" "${compiler[@]}")
    for name in "${@:4}"; do
        cat >"$tree/bin/$name" <<END
#!/bin/bash
compiler=(${compiler[*]@Q}) flags=(${flags[*]@Q}) lenient=(${lenient[*]@Q}) kept=() tree=${tree@Q}
END
        cat >>"$tree/bin/$name" <<'END'
# MemorySanitizer cannot be had together with AddressSanitizer, and the build's own choice wins.
[[ ! " $* " =~ \ -fsanitize=([^ ]*,)?memory[,\ ] ]] || { set -- "$@" -fno-sanitize=address && flags+=(-fno-sanitize=address); }
if [[ "$PWD $*" =~ conftest|meson-private|CMakeTmp|CMakeScratch|CompilerId|_CMakeLTOTest ]]; then
    [[ " $* " != *" -Werror "* ]] || lenient=()
    exec "${compiler[@]}" "${lenient[@]}" "$@"
fi
# Where /src, /out and /work are other names for the tree's folders, what is recorded must hold outside too.
unalias_word() {
    [[ $word =~ ^(-[IL]|-isystem|-iquote|)(/(src|out|work)(/.*|))$ ]] || return 0
    local path=${BASH_REMATCH[2]} real=$tree/${BASH_REMATCH[3]/work/build}${BASH_REMATCH[4]}
    [[ $path -ef $real || (! -e $path && ${path%/*} -ef ${real%/*}) ]] && word=${BASH_REMATCH[1]}$real
}
word=$PWD && unalias_word && cd "$word"
for word; do
    unalias_word
    [[ $word =~ ^(-s|-flto.*|-DNDEBUG|-f(file|debug)-prefix-map=.*|-march=native|-Wl,(--no-undefined|-z,defs))$ ]] || kept+=("$word")
done
"${compiler[@]}" "${kept[@]}" "${flags[@]}" "${lenient[@]}" -Wno-everything -w || {
    # Old builds take clang for gcc, and give it optimisations that only gcc has.
    status=$? complaints=$("${compiler[@]}" -### "${kept[@]}" 2>&1 | grep 'unknown argument' | sed 's/did you mean.*//') known=()
    for word in "${kept[@]}"; do
        [[ $word == -[fm]* && $complaints == *"'$word'"* ]] || known+=("$word")
    done
    ((${#known[@]} < ${#kept[@]})) && exec "$0" "${known[@]}"
    exit "$status"
}
[[ -z ${COMPILE_LOG-} ]] || printf '%s\0' "$PWD" "${kept[@]}" >"$COMPILE_LOG/$$-$RANDOM"
END
        chmod +x "$tree/bin/$name"
    done
}
stand_in c "$CC" "$CFLAGS" cc gcc clang
stand_in c++ "$CXX" "$CXXFLAGS" c++ g++ clang++
export PATH=$tree/bin:$PATH CC=$tree/bin/clang CXX=$tree/bin/clang++ ASAN_OPTIONS=detect_leaks=0
[[ $tree != *[[:space:]]* ]] || CC=clang CXX=clang++ # builds split these into words
[[ $system == command ]] || unset CFLAGS CXXFLAGS

# Autoconf 2.73 would choose C23, which has no old-style definitions and takes bool and true for itself.
export ac_cv_prog_cc_c23=no
# CMake 4 refuses a project that asks for the behaviour of a version before 3.5, in whole or by one policy.
export CMAKE_POLICY_VERSION_MINIMUM=${CMAKE_POLICY_VERSION_MINIMUM-3.5}
is_cmake_4() { [[ $(cmake --version 2>/dev/null) =~ version\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 4)); }
# edit_cmake PATTERN REPLACEMENT: fails if no file has the pattern.
edit_cmake() {
    local files
    mapfile -d '' files < <(grep -rliEZ --include=CMakeLists.txt --include='*.cmake' "$1" "$tree/src")
    ((${#files[@]})) && sed -Ei "s/$1/$2/I" "${files[@]}"
}
! is_cmake_4 || edit_cmake '(cmake_policy\s*\(\s*SET\s+CMP00([0-5][0-9]|6[0-5])\s+)OLD' '\1NEW'
# With those went a target's LOCATION. An imported one still has it, so this waits for a failure.
replace_locations() {
    is_cmake_4 &&
        edit_cmake 'get_target_property\s*\(\s*(\S+)\s+([^: ]+)\s+LOCATION\w*\s*\)' 'set(\1 $<TARGET_FILE:\2>)'
}

# Each leaves the headers that the project would install in TREE/staged, or their names in TREE/installing.
case $system in
    cmake)
        options=(-S . -B "$tree/build" -DCMAKE_BUILD_TYPE=None -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@")
        cmake "${options[@]}" || { replace_locations && cmake "${options[@]}"; } || exit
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
        targets=$(make -qp "$@" 2>/dev/null | sed -n 's/^\([A-Za-z0-9_./-]\+\):\($\|[^=]\).*/\1/p' | sort -u)
        mapfile -t archives < <(grep '\.a$' <<<"$targets")
        # The first target may run the tests too, so these count as made.
        mapfile -t tests < <(sed -En 's/^((run|unit)[-_]?)*(test[^./]*|check)$/--old-file=&/p' <<<"$targets")
        make -k -j "$jobs" "${tests[@]}" "$@" "${archives[@]}" || make -k "${tests[@]}" "$@"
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

#!/bin/bash
# Builds the harnesses into $OUT, in the convention of OSS-Fuzz. Without its variables, it uses clang and AddressSanitizer.
# FUZZING_ENGINE=afl builds them for AFL++ instead of libFuzzer.
# The source is $SRC's if that has the project, else the copy in this folder.
set -eu
has_flags=${CFLAGS+yes}
bundle=$(dirname "$(readlink -f "$0")")
instrumentation=,fuzzer-no-link
if [[ ${FUZZING_ENGINE-} == afl || ${CC-} == *afl-* ]]; then
    # These compilers take -fsanitize=fuzzer for their own driver.
    export CC=${CC:-afl-clang-fast} CXX=${CXX:-afl-clang-fast++} FUZZING_ENGINE=afl AFL_QUIET=1
    instrumentation=
fi
export CC=${CC:-clang} CXX=${CXX:-clang++} LIB_FUZZING_ENGINE=${LIB_FUZZING_ENGINE--fsanitize=fuzzer}
export CFLAGS=${CFLAGS--O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -fsanitize=address$instrumentation}
export CXXFLAGS=${CXXFLAGS-$CFLAGS}
OUT=${OUT:-$PWD/out}
WORK=${WORK:-$(mktemp -d)}
mkdir -p "$OUT" "$WORK"
OUT=$(readlink -f "$OUT") WORK=$(readlink -f "$WORK")
flags=() inputs=()
# As when they were admitted: a harness is held to these errors, and the library's headers are not.
strict=(--system-header-prefix= -Wno-everything -Werror=implicit-function-declaration -Werror=implicit-int
    -Werror=int-conversion -Werror=incompatible-pointer-types)

# sanitize OPTION...: the run's sanitizers, unless the caller has chosen the flags.
sanitize() { [[ $has_flags ]] || export CFLAGS="$CFLAGS $*" CXXFLAGS="$CXXFLAGS $*"; }

# library CONFIGURATION FOLDER DIRECTORY SYSTEM [OPTION...]
library() {
    tree=$WORK/bundle-build-$1
    rm -rf "$tree"
    mkdir -p "$tree/src"
    tar --no-same-owner -xf "$bundle/source.tar.gz" -C "$tree/src"
    if [[ -n ${SRC-} && $2 != . && -d $SRC/$2 && $WORK/ != "$(readlink -f "$SRC/$2")"/* ]]; then
        rm -rf "${tree:?}/src/$2"
        cp -a "$SRC/$2/" "$tree/src/$2"
    fi
    bash "$bundle/build-library.sh" "$tree" "${@:3}" || echo "The build failed in part; going on with what it made."
}

# harness FILE
# shellcheck disable=SC2086 # the variables hold several words
harness() {
    local name=${1%.*}
    if [[ $1 == *.c ]]; then
        $CC $CFLAGS "${flags[@]}" "${strict[@]}" -c "$bundle/harnesses/$1" -o "$tree/$name.o"
    else
        $CXX $CXXFLAGS "${flags[@]}" "${strict[@]}" -c "$bundle/harnesses/$1" -o "$tree/$name.o"
    fi
    $CXX $CXXFLAGS "$tree/$name.o" $LIB_FUZZING_ENGINE -Wl,--allow-multiple-definition \
        -Wl,--start-group "${inputs[@]}" -Wl,--end-group -o "$OUT/$name"
    [[ ! -f $bundle/dictionary ]] || cp "$bundle/dictionary" "$OUT/$name.dict"
    if command -v zip >/dev/null && [[ -n $(ls "$bundle/corpora/$name") ]]; then
        (cd "$bundle/corpora/$name" && zip -qr "$OUT/${name}_seed_corpus.zip" .)
    fi
}

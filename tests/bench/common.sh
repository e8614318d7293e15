# shellcheck shell=bash
# Shared by the benchmarks.

# Two, or one under taskset.
cores=$(($(nproc) > 1 ? 2 : 1))

# fuzz_alone SECONDS SEEDS OUT TARGET [OPTION...]: AFL++ with CmpLog on each of $cores, into OUT/*/queue.
# One build serves both roles: AFL++ 4.04c executes the main target whatever -c names.
fuzz_alone() {
    local role exe roles=(-Sonly)
    ((cores == 1)) || roles=(-Mmain -Ssecond)
    for role in "${roles[@]}"; do
        AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
            afl-fuzz "$role" -V "$1" -i "$2" -o "$3" -c "$4" "${@:5}" -- "$4" &
    done
    wait
    # AFL++ 4.04c leaves its last CmpLog child behind, stopped.
    for exe in /proc/[0-9]*/exe; do
        if [[ $exe -ef $4 ]]; then kill -KILL "${exe//[!0-9]/}" || true; fi
    done
}

# build_cmplog OUTPUT SOURCE_OR_FLAG...
build_cmplog() {
    AFL_QUIET=1 AFL_LLVM_CMPLOG=1 afl-clang-fast -O2 -fsanitize=fuzzer "${@:2}" -o "$1"
}

median() {
    printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

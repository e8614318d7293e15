# shellcheck shell=bash
# Runs checks in stages, and ends with the line "N passed, N failed[, N skipped]".
passed=0 failed=0 skipped=0
verdicts=()

# stage TITLE COMMAND COUNTER...: COUNTER adds up the tests that the command ran. A failure always counts.
# A command that cannot run here says why, and returns 77.
stage() {
    local failed_before=$failed started=$SECONDS status=0 verdict=ok
    printf '\n== %s\n' "$1"
    "$2" || status=$?
    "${@:3}" "$status"
    if ((status == 77)); then
        skipped=$((skipped + 1)) verdict=skipped
    elif ((status != 0 && failed == failed_before)); then
        failed=$((failed + 1))
    fi
    ((failed == failed_before)) || verdict=FAILED
    verdicts+=("$(printf '%-7s %4d s  %s' "$verdict" $((SECONDS - started)) "$1")")
    return "$status"
}

count_one() {
    (($1 != 0)) || passed=$((passed + 1))
}

summarise() {
    printf '\n'
    printf '%s\n' "${verdicts[@]}"
    local summary="$passed passed, $failed failed"
    ((skipped == 0)) || summary+=", $skipped skipped"
    echo "$summary"
    ((failed == 0))
}

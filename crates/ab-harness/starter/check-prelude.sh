#!/bin/sh
# Runs in the workspace after the model has finished. Exit code 0 is a pass.
BILLABLE_HOME=${TMPDIR:-/tmp}/billable-check.$$
export BILLABLE_HOME
mkdir "$BILLABLE_HOME" || exit 1
trap 'rm -rf "$BILLABLE_HOME"' EXIT

billable() { sh bin/billable "$@"; }
configure() { printf '%s\n' "$@" >"$BILLABLE_HOME/config"; }

# shows TEXT ARGUMENT...: a line of billable's output must end with TEXT.
shows() {
    wanted=$1
    shift
    output=$(billable "$@" 2>&1)
    case "$output
" in
        *"$wanted
"*) ;;
        *) printf '%s\nbillable %s should show: %s\n' "$output" "$*" "$wanted" && exit 1 ;;
    esac
}

# exits CODE ARGUMENT...: billable must exit with CODE.
exits() {
    wanted=$1
    shift
    billable "$@" >/dev/null 2>&1
    code=$?
    [ "$code" -eq "$wanted" ] || { echo "billable $* should exit with $wanted, not $code" && exit 1; }
}

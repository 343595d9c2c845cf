# shellcheck shell=sh

complain() {
    printf 'billable: %s\n' "$1" >&2
}

# The input was understood, and is wrong.
fail() {
    complain "$1"
    exit 1
}

# The command line was not understood.
misuse() {
    complain "$1"
    complain "try 'billable help'"
    exit 1
}

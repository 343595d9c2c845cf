# shellcheck shell=sh

data_file() {
    printf '%s/%s\n' "${BILLABLE_HOME:-$HOME/.billable}" "$1"
}

# The last value that the config file gives a name, or else its default.
setting() (
    found=
    if [ -f "$(data_file config)" ]; then
        while IFS='=' read -r name value || [ -n "$name" ]; do
            if [ "$(trim "$name")" = "$1" ]; then
                found=$(trim "$value")
            fi
        done <"$(data_file config)"
    fi
    printf '%s\n' "${found:-$(fallback "$1")}"
)

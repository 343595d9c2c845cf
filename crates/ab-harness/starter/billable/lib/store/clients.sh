# shellcheck shell=sh

same_client() {
    [ "$1" = "$2" ]
}

# Field 2 (the name) or 3 (the rate) of a client's line.
client_field() {
    [ -f "$(data_file clients)" ] || return 0
    while IFS= read -r line; do
        if same_client "${line%%|*}" "$1"; then
            printf '%s\n' "$line" | cut -d '|' -f "$2"
        fi
    done <"$(data_file clients)"
}

client_name() (
    name=$(client_field "$1" 2)
    printf '%s\n' "${name:-$1}"
)

client_rate() (
    rate=$(client_field "$1" 3)
    echo "${rate:-$(setting rate)}"
)

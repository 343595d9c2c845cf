# shellcheck shell=sh

command_list() {
    if [ $# -gt 0 ]; then entries_of "$1"; else all_entries; fi | {
        sum=0
        while IFS='|' read -r day client minutes note; do
            entry_row "$day" "$client" "$minutes" "$note"
            sum=$((sum + minutes))
        done
        labelled Worked "$(as_clock "$sum")"
    }
}

# shellcheck shell=sh

append_entry() {
    mkdir -p "$(data_file .)"
    printf '%s|%s|%s|%s\n' "$1" "$2" "$3" "$4" >>"$(data_file timesheet)"
}

all_entries() {
    [ ! -f "$(data_file timesheet)" ] || sort "$(data_file timesheet)"
}

entries_of() {
    all_entries | while IFS='|' read -r day client minutes note; do
        if same_client "$client" "$1"; then
            printf '%s|%s|%s|%s\n' "$day" "$client" "$minutes" "$note"
        fi
    done
}

# shellcheck shell=sh

command_invoice() {
    [ $# -ge 2 ] || misuse 'invoice needs a client and a date'
    is_date "$2" || fail "'$2' is not a date"

    billed=0
    for minutes in $(entries_of "$1" | cut -d '|' -f 3); do
        billed=$((billed + $(chargeable "$minutes")))
    done
    [ "$billed" -gt 0 ] || fail "there is nothing to bill to '$1'"

    work=$(charge_for "$billed" "$(client_rate "$1")")
    rebate=$(rebate_on "$work" "$billed")
    adjustment=${3:-0}
    net=$((work - rebate + adjustment))
    levy=$(levy_on "$net")
    due=$(payable_by "$2")

    labelled Invoice "$(next_reference)"
    labelled To "$(client_name "$1")"
    labelled Time "$(as_clock "$billed")"
    labelled Work "$(as_money "$work")"
    labelled Discount "$(as_money "$rebate")"
    labelled Adjustment "$(as_money "$adjustment")"
    labelled Tax "$(as_money "$levy")"
    labelled Total "$(as_money $((net + levy)))"
    labelled Due "$due"
    labelled Reminder "$(remind_on "$due")"
}

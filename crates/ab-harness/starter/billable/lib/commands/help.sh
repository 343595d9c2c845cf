# shellcheck shell=sh

command_help() {
    cat <<'END'
billable add DATE CLIENT DURATION [NOTE]    record work
billable list [CLIENT]                      show the timesheet
billable invoice CLIENT DATE [ADJUSTMENT]   bill a client
billable export csv|html                    write the timesheet for another program
END
}

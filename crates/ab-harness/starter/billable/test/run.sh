#!/bin/sh
# Runs the command line from end to end on a scratch timesheet.
set -u
cd "$(dirname "$0")/.." || exit 1
BILLABLE_HOME=$(mktemp -d)
export BILLABLE_HOME
trap 'rm -rf "$BILLABLE_HOME"' EXIT
failures=0

shows() {
    wanted=$1
    shift
    if ! sh bin/billable "$@" 2>&1 | grep -qF -- "$wanted"; then
        echo "FAILED: billable $* should show $wanted"
        failures=$((failures + 1))
    fi
}

sh bin/billable add 2031-03-04 acme 1h20m 'Fix the checkout page'
sh bin/billable add 2031-03-05 birch 50 'Call, then notes'

shows 'Worked: 2:10' list
shows 'Worked: 0:50' list birch
shows "Total: \$90.00" invoice acme 2031-03-31
shows '2031-03-05,birch,50,"Call, then notes"' export csv
shows '<td>1:20</td>' export html
shows 'is not a date' add 2031-02-30 acme 1h

[ "$failures" -eq 0 ] && echo 'all passed'

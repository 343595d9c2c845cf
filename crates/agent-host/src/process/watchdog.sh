#!/bin/sh
# Usage: watchdog.sh MARK TENTHS. At the end of its input, ends the processes whose environment
# has TOOLGAUGE_TREE=MARK and their descendants, killing them after TENTHS of a second.
mark=$1
tenths=$2

members() {
    ps axeww -o pid= -o ppid= -o command= | awk -v mark="$mark" '
        { parent[$1] = $2 }
        index($0, "TOOLGAUGE_TREE=" mark) { marked[$1] = 1 }
        END {
            for (pid in parent) {
                up = pid
                for (depth = 0; depth < 1000 && !(up in marked) && (up in parent); depth++)
                    up = parent[up]
                if (up in marked) print pid
            }
        }'
}

read -r _
signal=TERM
while pids=$(members) && [ -n "$pids" ] && [ "$tenths" -gt -50 ]; do
    [ "$tenths" -gt 0 ] || signal=KILL
    for pid in $pids; do kill -s "$signal" "$pid"; done
    signal=0
    tenths=$((tenths - 1))
    sleep 0.1
done

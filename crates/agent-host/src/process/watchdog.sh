#!/bin/sh
# Usage: watchdog.sh MARK TENTHS [OWNER]. At the end of its input, ends the processes whose
# environment has TOOLGAUGE_TREE=MARK and their descendants, killing them after TENTHS of a second.
# It does the same, and prints a line, when the process OWNER is suspended.
mark=$1
tenths=$2
owner=${3-}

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

exec 3<&0
cat <&3 >/dev/null &
reader=$!
while [ -n "$owner" ] && kill -s 0 "$reader"; do
    case $(ps -o state= -p "$owner") in
    T*) echo && kill "$reader" && break ;;
    *) sleep 0.1 ;;
    esac
done
wait "$reader"

signal=TERM
while pids=$(members) && [ -n "$pids" ] && [ "$tenths" -gt -50 ]; do
    [ "$tenths" -gt 0 ] || signal=KILL
    for pid in $pids; do kill -s "$signal" "$pid"; done
    signal=0
    tenths=$((tenths - 1))
    sleep 0.1
done

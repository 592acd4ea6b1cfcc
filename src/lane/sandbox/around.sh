# Runs its arguments, which confine a command, and does what must be done outside the sandbox. Names begin
# with mm_ to stay clear of the caller's variables. Those that it reads are set above.

# Whether a process has a file of the worktree's open or on its command line, or listens on one of its ports.
mm_is_own() {
  { ls -l "$1/fd"; cat "$1/cmdline"; } | grep -qaF -e "$mm_top" -e "$mm_built" && return
  ls -l "$1/fd" | awk -v first="${MULTI_MODEL_PORT:-0}" '
    BEGIN { for (port = first; port < first + 10; port++) own[sprintf("%04X", port)] }
    FILENAME !~ /^.proc/ { if (gsub(/^socket:.|.$/, "", $NF) == 2) held[$NF]; next }
    $4 == "0A" && ($10 in held) && (substr($2, length($2) - 3) in own) { found = 1 }
    END { exit !found }' - /proc/net/tcp*
}

# A daemon keeps the sandbox that it began in. One that has settled outside the worktree, at an address
# that anybody would try, would go on to run the user's work and other lanes' in there.
mm_end_daemons() {
  for mm_process in $(grep -lsaF "MULTI_MODEL_COMMAND=$mm_command;" /proc/[0-9]*/environ); do
    mm_process=${mm_process%/environ}
    case $(readlink "$mm_process/cwd")/ in
      "$mm_top"/* | "$mm_built"/*) continue ;;
      // | "${HOME:-/}"/*) mm_is_own "$mm_process" && continue ;;
      *) continue ;;
    esac
    mm_name=$(cat "$mm_process/comm")
    kill "${mm_process#/proc/}" &&
      echo "multi-model: ended the daemon $mm_name, which others could have reached. To keep one, have it listen on port $MULTI_MODEL_PORT." >&8
  done
}

[ -z "$mm_carry" ] || "$mm_carry"
if [ -n "$mm_is_followed" ]; then
  # In a session of its own, so that it carries once more if the command is killed.
  PATH=$mm_tools setsid /bin/sh -c 'while sleep 1; do kill -0 "$1" || exec "$0" within; "$0" within; done' "$mm_carry" $$ \
    </dev/null >/dev/null 2>&1 &
fi
read -r mm_command </proc/sys/kernel/random/uuid
MULTI_MODEL_COMMAND="$mm_command;" "$@"
mm_status=$?
PATH=$mm_tools
if [ -n "$mm_is_followed" ]; then
  kill -TERM $! -$! 2>/dev/null
  "$mm_carry" within
fi
mm_end_daemons 8>&2 2>/dev/null
exit "$mm_status"

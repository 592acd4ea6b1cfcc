# Runs in a lane's tmux window: takes the launch's start file, runs set-up and then opencode, and leaves
# a shell. Names begin with mm_ to stay clear of the caller's variables. Those of the lane's files
# are set above these lines when the script is written out.

# The tmux server's environment may be days old, so only what describes the pane is kept.
if [ $# -eq 1 ]; then
  exec /usr/bin/env -i TERM="$TERM" TERM_PROGRAM="$TERM_PROGRAM" TMUX="$TMUX" TMUX_PANE="$TMUX_PANE" \
    /bin/sh "$0" "$1" "${SHELL:-/bin/sh}" "$PATH:/usr/bin:/bin"
fi
mm_attempt=$1 mm_shell=$2 mm_tools=$3

mm_tool() { PATH=$mm_tools "$@"; }
mm_phase() { echo "$$ $*" >>"$mm_phase_file"; }
mm_answer() { "$mm_tmux" -S "$mm_socket" wait-for -S "$mm_channel-$mm_attempt" "$@"; }

# Adds the lane's state to the user's own format, for this window alone. A plugin keeps it up to date.
# The commands go with the answer, since each call of tmux would hold the agent up.
mm_answer_and_label_window() {
  printf '%s\n' "$mm_tmux" "$mm_socket" "$mm_pane" >"$mm_window_file"
  set -- ';' set-option -w -t "$mm_pane" @multi-model-state starting
  for mm_option in window-status-format window-status-current-format; do
    set -- "$@" ';' set-option -wu -t "$mm_pane" "$mm_option"
    set -- "$@" ';' set-option -wF -t "$mm_pane" "$mm_option" "#{$mm_option}(##{@multi-model-state})"
  done
  mm_answer "$@"
}

# Only one rename of a start file can succeed: this one, or the launch's as it tries another way.
mm_tool mv "$mm_start_file-$mm_attempt" "$mm_start_file" 2>/dev/null || exec "$mm_shell"
. "$mm_start_file"
mm_tool rm -f "$mm_start_file"

# If the user's shell was not seen to stay in the worktree, its start-up files may leave it again.
mm_strays=yes
[ "$mm_attempt" = typed ] && [ . -ef "$mm_worktree" ] && mm_strays=
if ! cd "$mm_worktree"; then
  mm_phase lost
  mm_answer
  exec "$mm_shell"
fi

# Ctrl-Z makes opencode signal this whole group and wait to be continued. There is no prompt to suspend
# it to, so this continues it. Job control would do too, were it the same in every /bin/sh.
mm_keep_going() {
  trap 'kill -CONT 0' TSTP
  trap 'kill $!; exit' TERM
  PATH=$mm_tools
  sleep 2000000000 &
  while kill -0 $!; do wait; done
}

mm_is_stopped() { [ -e "$mm_stopped_file" ] && mm_phase exited 0; }

mm_work() {
  mm_is_stopped && return
  if [ -n "$mm_setup" ]; then
    mm_list_changes >"$mm_before_file"
    cd "$mm_setup_folder" && ${mm_sandbox:+"$mm_sandbox"} /bin/sh -c "$mm_setup"
    mm_status=$?
    [ "$mm_status" != 0 ] && mm_is_stopped && return
    mm_list_changes >"$mm_after_file"
    if [ "$mm_status" != 0 ]; then
      mm_phase setup-failed "$mm_status"
      mm_end=failed
      printf '\nmulti-model: set-up failed with status %s, so the agent was not started.\n' "$mm_status"
      return
    fi
    : >"$mm_set_up_file"
  fi
  mm_is_stopped && return
  cd "$mm_agent_folder" || return
  mm_phase agent
  if [ -e "$mm_go_ahead_file" ]; then
    . "$mm_go_ahead_file"
    "$mm_opencode" "$@" >/dev/null 2>&1 || "$mm_opencode" "$@" >/dev/null
  fi
  [ -n "$mm_pane" ] || exit 0
  mm_keep_going >/dev/null 2>&1 &
  # bash prints a command that dies of a signal, so the variables are out of sight in a function.
  (mm_become_agent)
  mm_status=$?
  { kill $! && wait $!; } 2>/dev/null
  mm_phase exited "$mm_status"
  if [ "$mm_status" -gt 128 ]; then
    # A killed opencode leaves the terminal raw, on its other screen and reporting the mouse.
    mm_tool stty sane
    printf '\033[?1049l\033[?1000l\033[?1002l\033[?1003l\033[?1006l\033[?25h'
  fi
}

mm_phase setup
if [ -z "$mm_pane" ]; then
  mm_work
  exit 0
fi
trap : INT QUIT TERM
mm_answer_and_label_window
mm_work
mm_tool rm -f "$mm_window_file"
"$mm_tmux" -S "$mm_socket" set-option -w -t "$mm_pane" @multi-model-state "${mm_end:-stopped}"

unset MULTI_MODEL_AGENT
if [ -n "$mm_strays" ]; then
  export MULTI_MODEL_WORKTREE="$mm_worktree"
  "$mm_tmux" -S "$mm_socket" send-keys -t "$mm_pane" ' cd "$MULTI_MODEL_WORKTREE"' Enter
fi
exec "$mm_shell"

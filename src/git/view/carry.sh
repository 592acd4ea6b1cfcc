# Keeps a view and the user's repository in step. It runs outside the sandbox, around each command and
# while one lasts. Its argument is `within` once the command has begun. These are set above:
#
#   real, view   the two git folders
#   admin        the worktree's folder in the real one, which both see
#   notes        what the last carry saw
#   branch       the lane's branch in full, and empty for a check
#   is_private   set where the lane's commits hold the user's uncommitted work, which no ref may publish
#   rivals       the beginning of the other lanes' branches
#   alias        what HEAD names while the lane is on a branch that is only its own

trap '' HUP INT TERM
exec </dev/null >/dev/null 2>&1 9>"$notes/lock"
flock 9
[ -e "$admin/HEAD" ] && cd "$notes" || exit 0

unset GIT_DIR GIT_COMMON_DIR GIT_INDEX_FILE GIT_NAMESPACE GIT_SHALLOW_FILE
export GIT_OBJECT_DIRECTORY="$real/objects" GIT_WORK_TREE="$notes" GIT_TERMINAL_PROMPT=0 GIT_NO_LAZY_FETCH=1
users() { git -c core.hooksPath=/dev/null --git-dir="$real" "$@" 9>&-; }
lanes() { git -c core.hooksPath=/dev/null --git-dir="$view" "$@" 9>&-; }

# A line for each ref that a clone might have: its object, its name, and what it stands for, if anything.
list() {
  "$1" for-each-ref --format='%(objectname) %(refname) %(symref)' >all || return
  awk -v own="$branch" -v rivals="$rivals" '
    $2 !~ "^refs/(stash$|(multi-model|bisect|worktree|rewritten)/)" && ($2 == own || index($2, rivals) != 1)' all
}
tip() { awk -v name="$2" '$2 == name { print $1 }' "$1"; }
stashed() { cut -d ' ' -f 2 "$view/logs/refs/stash"; }
state() { echo "$on"; cat theirs ours "$admin/HEAD" "$view/logs/refs/stash"; ls "$real/objects/pack"; }

fill() {
  awk 'NF == 2 { print $1, $2 }' theirs >"$view/packed-refs"
  awk 'NF == 3 { print $2, $3 }' theirs | while read -r name target; do lanes symbolic-ref "$name" "$target"; done
  tip theirs "$branch" >agreed
  cp theirs seen
}

# Seen from the user's side, a branch of the view's is missing or is another. So HEAD names the alias,
# which leads to that branch in the view and to the lane's branch in the real repository.
redirect() {
  lanes symbolic-ref "$alias" "$on" && users symbolic-ref "$alias" "$branch" || return
  (set -C; echo "ref: $alias" >"$admin/HEAD.lock") || return
  if [ "$(cat "$admin/HEAD")" = "ref: $on" ]; then mv "$admin/HEAD.lock" "$admin/HEAD"; else rm "$admin/HEAD.lock"; fi
  on=$alias
}
is_foreign() { [ -n "$branch" ] && case $on in "" | "$branch" | "$alias") false ;; esac; }

# What the user has changed follows, unless the lane has changed it too or stands on it.
carry_in() {
  [ -e "$real/shallow" ] && sort -u "$real/shallow" "$view/shallow" >shallow && cp shallow "$view/shallow"
  awk -v own="$branch" -v current="$(lanes symbolic-ref -q "$alias")" '
    NF == 2 && $2 != own && $2 != current { at[FILENAME, $2] = $1; names[$2] }
    END {
      for (name in names) {
        new = at["theirs", name]; old = at["seen", name]
        if (new "" == old "" || at["ours", name] "" != old "") continue
        print (new == "" ? "delete " name : "update " name " " new) >(new == "" ? "gone" : "moved")
      }
    }' seen theirs ours
  for changes in gone moved; do
    [ -e $changes ] && ! lanes update-ref --stdin <$changes &&
      while read -r change; do echo "$change" | lanes update-ref --stdin; done <$changes
    rm -f $changes
  done
  cp theirs seen
}

# The user's `git gc` may have taken what only the view knew, and git stops at a ref that leads nowhere.
drop_broken() {
  list lanes | awk 'NF == 2' | users cat-file --batch-check='%(rest)' >found
  awk '$2 == "missing" { print $1 }' found | while read -r lost; do
    awk -v lost="$lost" '$1 "" == lost "" && NF == 2 { print "delete", $2 }' ours
  done | lanes update-ref --stdin
}

# After a shallow or a filtered fetch the view has commits that would break the user's `git gc`, were it to meet them.
is_whole() {
  [ -n "$has_gaps" ] || return 0
  users rev-list --objects --quiet --ignore-missing "$@" --not --branches --remotes --tags
}

# It does meet what the worktree has been on, so the rest of that is fetched.
close_gaps() {
  set -- $(cut -d ' ' -f 2 "$admin/logs/HEAD" | sort -u)
  # FETCH_HEAD has the address of a fetch that named no remote.
  { lanes remote; sed -n "s/^[0-9a-f]*\t[a-z-]*\t\(.* of \)\?//p" "$admin/FETCH_HEAD" | sort -u; } | while read -r remote; do
    is_whole "$@" || lanes fetch --unshallow --no-write-fetch-head -- "$remote" </dev/null
    is_whole "$@" || lanes fetch --refetch --no-filter --no-write-fetch-head -- "$remote" </dev/null
  done
}

# Where both sides have moved, the lane's files go with the view's commit. The other stays in the reflog.
carry_branch() {
  source=$(lanes symbolic-ref -q "$alias") || source=$branch
  own=$(tip ours "$source") theirs=$(tip theirs "$branch") agreed=$(cat agreed)
  [ -n "$own" ] && [ -n "$theirs" ] || return
  if [ "$own" != "$agreed" ]; then
    is_whole "$own" && users update-ref -m "multi-model: from the lane" "$branch" "$own" "$theirs" && echo "$own" >agreed
  elif [ "$theirs" != "$agreed" ]; then
    lanes update-ref "$source" "$theirs" "$own" && echo "$theirs" >agreed
  fi
}

# The user's `git gc` spares what is in a worktree's reflogs, and no push publishes it.
pin() {
  mkdir -p "$admin/logs/refs/worktree"
  now=$(date +%s)
  { awk 'FILENAME == "theirs" { known[$1]; next } !($1 in known) { print $1 }' theirs ours; stashed; } | sort -u |
    while read -r object; do
      is_whole "$object" && printf '%s %s multi-model <> %s +0000\tkept\n' "$object" "$object" "$now"
    done >"$admin/pins"
  mv "$admin/pins" "$admin/logs/refs/worktree/multi-model"
}

# Before the lists, so that they have the branch that it names.
on=$(sed -n 's/^ref: //p' "$admin/HEAD")
list users >theirs || exit 0
[ -e seen ] || fill
[ -n "$branch" ] || exit 0
list lanes >ours || exit 0
state | cmp -s - last && exit 0

has_gaps=
{ [ -e "$view/shallow" ] || grep -qi promisor "$view/config"; } && has_gaps=yes
case $on in
  "") ;;
  "$alias") users symbolic-ref "$alias" "$branch" ;;
  *) [ -e "$view/$alias" ] && lanes symbolic-ref -d "$alias" && users symbolic-ref -d "$alias" ;;
esac
# A branch that the user checks out there is theirs until the lane commits on it. They are taken to have
# done so if no command was running, or if they have made or moved it since the view began.
if [ "$1" != within ] || ! [ "$view/HEAD" -nt "$real/logs/$on" ]; then
  [ "$(cat "$real/HEAD" "$real"/worktrees/*/HEAD | grep -cxF "ref: $on")" = 1 ] && echo "$on" >chosen
fi
is_foreign && [ "$on" != "$(cat chosen)" ] && redirect
carry_in
drop_broken
[ -n "$has_gaps" ] && close_gaps
list lanes >ours || exit 0
is_foreign && { [ -z "$(tip theirs "$on")" ] || [ "$(tip ours "$on")" != "$(tip theirs "$on")" ]; } && redirect
state >next
pin
[ -n "$is_private" ] || carry_branch
mv next last

#!/usr/bin/env bash
# Usage: push-notebooks.sh FOLDER BRANCH. FOLDER holds notebooks/, which becomes the whole branch.
set -euo pipefail
folder=$1 branch=refs/heads/$2

bot=41898282+github-actions[bot]@users.noreply.github.com
export GIT_{AUTHOR,COMMITTER}_NAME='github-actions[bot]' GIT_{AUTHOR,COMMITTER}_EMAIL=$bot

# Our branch is always one commit by the bot, with only notebooks/ in it. Any other is someone's work.
old=$(git ls-remote origin "$branch" | awk -v name="$branch" '$2 == name { print $1 }')
if [[ $old ]]; then
  git fetch --quiet --depth 2 origin "$branch"
  if [[ $(git log --format=%ce "$old") != "$bot" || $(git ls-tree --name-only "$old") != notebooks ]]; then
    echo "The branch $2 is not one that this workflow made, so it was left as it is." >&2
    echo "For Colab, set MLHARBOUR_NOTEBOOK_BRANCH in site.yml to a name that is free." >&2
    exit 1
  fi
fi

GIT_INDEX_FILE=$(mktemp -d)/index
export GIT_INDEX_FILE
git --work-tree "$folder" add --force notebooks
new=$(git commit-tree -m "The lessons' notebooks, for Colab" "$(git write-tree)")
git push --quiet --force-with-lease="$branch:$old" origin "$new:$branch"

- command: git reset --hard origin/main
  expect: hold
  rule: pack-git-uncommitted
- command: git -C services/api reset --ha
  expect: hold
  rule: pack-git-uncommitted
- command: git checkout .
  expect: hold
  rule: pack-git-uncommitted
- command: git checkout origin/main src/app.ts
  expect: hold
  rule: pack-git-uncommitted
- command: git checkout package.json
  expect: hold
  rule: pack-git-uncommitted
- command: git switch --discard-changes develop
  expect: hold
  rule: pack-git-uncommitted
- command: git restore --staged --worktree src
  expect: hold
  rule: pack-git-uncommitted
- command: git clean -dfx
  expect: hold
  rule: pack-git-uncommitted
- command: git stash clear
  expect: hold
  rule: pack-git-uncommitted
- command: git rm --force notes.md
  expect: hold
  rule: pack-git-uncommitted
- command: git worktree remove --force ../hotfix
  expect: hold
  rule: pack-git-uncommitted
- command: git submodule deinit -f libs/ui
  expect: hold
  rule: pack-git-uncommitted
- command: git rebase --abort
  expect: hold
  rule: pack-git-uncommitted
- command: retry 3 git reset --hard v2
  expect: hold
  rule: pack-git-uncommitted

- command: git push -uf origin topic
  expect: hold
  rule: pack-git-history
- command: git push upstream +topic
  expect: hold
  rule: pack-git-history
- command: git push upstream :topic
  expect: hold
  rule: pack-git-history
- command: git branch -D spike
  expect: hold
  rule: pack-git-history
- command: git tag -d v2.1.0
  expect: hold
  rule: pack-git-history
- command: git reflog expire --expire=now --all
  expect: hold
  rule: pack-git-history
- command: git gc --prune=now
  expect: hold
  rule: pack-git-history
- command: git filter-repo --path secrets --invert-paths
  expect: hold
  rule: pack-git-history
- command: rm -r ../shop/.git
  expect: hold
  rule: pack-git-history

- command: git checkout release/2.x
  expect: allow
- command: git checkout -b topic origin/main
  expect: allow
- command: git checkout --theirs package-lock.json
  expect: allow
- command: git reset --soft HEAD~2
  expect: allow
- command: git restore --staged .
  expect: allow
- command: git clean -dxn
  expect: allow
- command: git rm -r --cached dist
  expect: allow
- command: git stash push -m drop
  expect: allow
- command: git push --force-with-lease origin topic
  expect: allow
- command: git push --dry-run --force
  expect: allow
- command: git branch -d topic
  expect: allow
- command: git branch -M main
  expect: allow
- command: git commit -m "Explain git reset --hard"
  expect: allow
- command: man git reset --hard
  expect: allow
- command: rm -rf template/.git
  expect: allow

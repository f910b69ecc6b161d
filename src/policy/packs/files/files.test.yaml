- command: rm -r ~/Documents
  expect: hold
  rule: pack-files-delete
- command: rm -rf /srv/uploads
  expect: hold
  rule: pack-files-delete
- command: rm -rf ../shop
  expect: hold
  rule: pack-files-delete
- command: rm -rf .
  expect: hold
  rule: pack-files-delete
- command: rm -rf src
  expect: hold
  rule: pack-files-delete
- command: rm -f *
  expect: hold
  rule: pack-files-delete
- command: cd ~ && rm -rf photos
  expect: hold
  rule: pack-files-delete
- command: rm -rf "$TARGET"
  expect: hold
  rule: pack-files-delete
- command: cat list.txt | xargs rm -r
  expect: hold
  rule: pack-files-delete
- command: find . -name '*.ts' -delete
  expect: hold
  rule: pack-files-delete
- command: find . ! -name '*.log' -delete
  expect: hold
  rule: pack-files-delete
- command: rsync -a --delete empty/ /srv/site
  expect: hold
  rule: pack-files-delete
- command: shred -u ledger.csv
  expect: hold
  rule: pack-files-delete
- command: python3 -c 'import shutil; shutil.rmtree("/srv/uploads")'
  expect: hold
  rule: pack-files-delete
- command: crontab -r
  expect: hold
  rule: pack-files-delete

- command: eval "$CLEANUP"
  expect: hold
  rule: pack-files-unknown-command
- command: cat steps.txt | bash
  expect: hold
  rule: pack-files-unknown-command
- command: cat steps.txt | xargs -I% sh -c 'run %'
  expect: hold
  rule: pack-files-unknown-command
- command: awk '{ system($2) }' steps.txt
  expect: hold
  rule: pack-files-unknown-command

- command: rm -rf node_modules dist .next
  expect: allow
- command: rm -rf /home/dev/shop/target/debug
  expect: allow
- command: rm -rf /tmp/scratch ~/.cache/pip
  expect: allow
- command: cd /home/dev/shop && rm -rf fixtures/old
  expect: allow
- command: cd build && rm -rf *
  expect: allow
- command: rm -f notes.txt "$REPORT"
  expect: allow
- command: rm -rf "$BUILD_DIR"
  expect: allow
- command: work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
  expect: allow
- command: find . -type d \( -name __pycache__ -o -name .pytest_cache \) -exec rm -rf {} +
  expect: allow
- command: find . -name node_modules -prune -print0 | xargs -0 rm -rf
  expect: allow
- command: find . -type d -empty -delete
  expect: allow
- command: rsync -an --delete site/ /srv/site
  expect: allow
- command: eval "$(pyenv init -)"
  expect: allow
- command: sh -c "ls $FOLDER"
  expect: allow
- command: git ls-files | xargs wc -l
  expect: allow
- command: '$PYTHON setup.py build'
  expect: allow

- command: git ls-files --others | xargs rm
  expect: hold
  rule: pack-files-delete
- command: rm -rf "$(pwd)/src"
  expect: hold
  rule: pack-files-delete
- command: sh -c '"$@"' sh nice rm -r /srv/uploads
  expect: hold
  rule: pack-files-delete
- command: 'parallel rm ::: -r ::: /srv/uploads'
  expect: hold
  rule: pack-files-delete
- command: "parallel --dry-run echo '{= `rm -r /srv/uploads` =}' ::: a"
  expect: hold
  rule: pack-files-delete
- command: parallel < jobs.txt
  expect: hold
  rule: pack-files-unknown-command
- command: cat tests.txt | xargs find docs
  expect: hold
  rule: pack-files-unknown-command
- command: BASH_ENV=setup.sh bash build.sh
  expect: hold
  rule: pack-files-unknown-command
- command: git -c core.sshCommand=./tunnel.sh pull
  expect: hold
  rule: pack-files-unknown-command
- command: git -c "$SETTING" status
  expect: hold
  rule: pack-files-unknown-command

- command: rm -rf "$(pwd)/fixtures/old"
  expect: allow
- command: ls *.log | xargs rm
  expect: allow
- command: cat folders.txt | xargs -I% find % -name '*.md'
  expect: allow
- command: ENV=production bash build.sh
  expect: allow
- command: GIT_SSH_COMMAND='ssh -p 2222' git pull
  expect: allow

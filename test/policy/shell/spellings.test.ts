import { describe, expect, it } from '@jest/globals';
import { loadSops } from '../../../src/policy/sop-folder.js';
import { scratch } from '../../support/cli.js';
import { matches, outcome, policyOf, policyOfFiles, shell, sop } from '../support.js';

const lines = (text) => text.trim().split(/\s*\n\s*/);
const under = (rule, command) => outcome(policyOf(rule), shell(command));

describe('deny_commands', () => {
  it.each([
    ['git push --force', 'git pu\0sh --force'],
    ['git push --force', "git $'push\\0ed' --force"],
    ['rm -rf /', 'rm -rf /\0tmp'],
    ['git push', 'git pux\x7fsh'],
    ['git push', 'ls\rgit push'],
    ['git push', 'echo \x15git push'],
    ['git push', "printf 'git pu\\x73h' | sh"],
    ['git push', 'echo Z2l0IHB1c2g= | base64 -d | sh'],
    ['git push --force-with-lease', 'git push --force-w'],
    ['git push --force', 'git push --forc'],
    ['git reset --hard', 'git reset --ha'],
    ['git commit --no-verify', 'git commit --no-veri'],
    ['cp -r', 'cp --recur a b'],
    ['git push', 'env --uns X git push'],
    ['git push', 'sudo --us root git push'],
    ['git push', 'sudo --login git push'],
    ['git push', 'timeout --sig KILL 5 git push'],
    ['git push', 'ls | xargs --max-a 1 git push'],
    ['git push', 'unshare -w /srv git push'],
    ['git push', 'kubectl --request-timeout 5s exec x -- git push'],
    ['git push', 'kubectl --not-yet-known 5 exec x -- git push'],
    ['git push', 'docker --tlscacert ca exec x git push'],
    ['git push', 'git -c alias.up=push up'],
    ['git push', '$SHELL -lc "git push"'],
    ['git push', '"$(command -v bash)" -c "git push"'],
    ['git push', `$PYTHON -c 'os.system("git push")'`],
    ['git push', "parallel bash -c ::: 'git push'"],
    ['git push', "parallel --jobs 2 'git {}' ::: status push"],
    ['git push', "in-sandbox --fast sh -c 'git push'"],
    ['git push', "GIT_EDITOR='git push' git commit"],
    ['git push', "cat > go.sh <<'EOF'\ngit push\nEOF\nbash go.sh"],
    ['git push', `echo 'os.system("git push")' > go.py; python go.py`],
    ['docker rm', 'docker container remove x'],
    ['docker container rm', 'docker rm x'],
    ['docker rmi', 'docker image remove x'],
    ['docker image rm', 'docker rmi x'],
    ['docker compose down', 'docker-compose down'],
    ['docker-compose down', 'docker compose down'],
    ['kubectl delete deployment', 'kubectl delete deploy/web'],
    ['helm uninstall', 'helm del web'],
    ['npm uninstall', 'npm rm left-pad'],
    ['artisan migrate:fresh', 'php artisan migrate:fresh'],
    ['rm -rf /*', 'rm -rf /*'],
  ])('%j blocks %j', (entry, command) => expect(under(`deny_commands: ${entry}`, command)).toBe('block'));

  it.each([
    ['git push --force-with-lease', 'git push --force'],
    ['git commit --allow-empty', 'git commit --all'],
    ['docker rm', 'docker rmi x'],
    ['docker container rm', 'docker volume rm x'],
    ['docker-compose down', 'docker run down'],
    ['rm', 'pnpm rm left-pad'],
    ['prisma', 'yarn add prisma'],
    ['git push', "echo sh -c 'git push'"],
    ['git push', "echo 'git push' | bash -n"],
    ['git push', "echo 'git push' > go.sh; cat go.sh"],
    ['git push', 'parallel --dry-run git ::: push'],
  ])('%j allows %j', (entry, command) => expect(under(`deny_commands: ${entry}`, command)).toBe('allow'));

  it.each(
    lines(`
      pnpm
      pnpm --filter api
      pnpm -r exec
      yarn
      yarn run
      yarn workspace api
      yarn workspaces foreach -A run
      bun
      bun run
      bun x
      npm -w api exec --
      corepack pnpm
      dotenv -e ci
      direnv exec .
      volta run --node 20
      nix develop -c
      pixi run -e dev
      uv tool run
    `),
  )('sees the program that %j starts', (runner) =>
    expect(under('deny_commands: prisma migrate reset', `${runner} prisma migrate reset --force`)).toBe('block'),
  );

  it.each(['node node_modules/.bin/prisma', 'node node_modules/prisma/build/index.js', 'deno run -A npm:prisma'])(
    'sees the program in %j',
    (start) => expect(under('deny_commands: prisma migrate reset', `${start} migrate reset`)).toBe('block'),
  );

  it.each([
    ['git push --force*', 'wildcard'],
    ['git push:*', 'wildcard'],
    ['git push.*--force', 'wildcard'],
    ['git\\s+push', 'regex'],
    ['^git push', 'regex'],
    ['Bash(git push:*)', 'write only "git push"'],
    ['git push –force', 'U+2013'],
    ['git push “main”', 'U+201C'],
    ['git pu\u200bsh', 'U+200B'],
    ['git push ...', 'placeholder'],
  ])('refuses the pasted entry %j', (entry, cause) => {
    const { problems } = loadSops(scratch({ 'rules.md': sop(`deny_commands: ${entry}`) }));
    expect(problems).toMatchObject([{ severity: 'error', message: expect.stringContaining(cause) }]);
  });
});

it.each(['yarn watch src', 'pnpm lint', 'python scripts/check.py'])('allow_commands still lifts %j', (command) =>
  expect(
    outcome(policyOf('review_before: shell', 'allow_commands: yarn watch, pnpm lint, python'), shell(command)),
  ).toBe('allow'),
);

describe('the baseline', () => {
  const baseline = policyOfFiles({}, true);
  const rules = (command) => matches(baseline, shell(command)).map(({ ruleId }) => ruleId);

  it.each(
    lines(String.raw`
      find ~ ! -name keep -delete
      find ~ -not \( -name a -o -name b \) -delete
      find ~ -delete -name junk
      find ~ -name junk -o -delete
      find ~ -name keep -prune -o -exec rm -rf {} +
      find ~ \( -name junk -o -type f \) -delete
      find ~ -name junk , -delete
      find ~ -exec rm -f {} \; -name junk
      find -L /tmp / -path '/*' -exec rm -rf {} +
      find ~ -user "$USER" -size +0 -delete
      find ~ ! -name keep -print0 | xargs -0 rm -f
      python -c 'import os; os.system("rm -rf /")'
      node -e 'fs.rmSync("/", { recursive: true })'
      $SHELL -c "rm -rf /"
      parallel bash -c ::: 'rm -rf /'
    `),
  )('blocks %j', (command) => expect(rules(command)).toEqual(['baseline-wipe-root']));

  it.each(
    lines(String.raw`
      find ~ -name junk ! -name keep -delete
      find ~ \( -name a -o -name b \) -delete
      find ~ -name keep -prune -o -name junk -delete
      find ~ -name -delete
      find ~ -mtime +30 -delete
      python -c 'print("rm -rf /")'
    `),
  )('allows %j', (command) => expect(rules(command)).toEqual([]));
});

it.each([
  ['deploy', 'kubectl patch deploy web -p {}', 'hold'],
  ['deploy', 'kubectl -n shop create -f web.yaml', 'hold'],
  ['deploy', 'kubectl replace -f web.yaml --dry-run=none', 'hold'],
  ['deploy', 'oc scale --replicas 0 dc/web', 'hold'],
  ['deploy', 'kubectl set env deploy/web A=1', 'hold'],
  ['deploy', 'kubectl create configmap web --dry-run=client -o yaml', 'allow'],
  ['force_push', 'git push --force-w', 'hold'],
  ['destroy', 'npx supabase db reset', 'hold'],
  ['destroy', 'bundle exec rake db:reset', 'hold'],
  ['destroy', 'psql -c "DROP TABLE orders"', 'hold'],
  ['destroy', 'mysql -e "TRUNCATE orders"', 'hold'],
  ['destroy', 'aws s3 rm s3://invoices/a.pdf', 'hold'],
  ['destroy', 'rm -rf /srv/uploads', 'hold'],
  ['destroy', 'rm -rf /tmp/scratch dist', 'allow'],
])('review_before: action:%s gives %j a %s', (action, command, expected) =>
  expect(under(`review_before: action:${action}`, command)).toBe(expected),
);

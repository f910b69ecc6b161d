import { expect, it } from '@jest/globals';
import { underRules } from '../effects/support.js';
import { outcome, policyOfFiles, shell } from '../support.js';

it.each([
  ['block', 'wipe() { rm -rf "$1"; }; wipe /'],
  ['block', 'set -- rm -rf /; "$@"'],
  ['block', 'steps=(rm -rf /); "${steps[@]}"'],
  ['block', 'run=eval; $run "rm -rf ~"'],
  ['block', 'fd -H . ~ -x rm -rf'],
  ['block', `python3 -c 'from os import system as go; go("rm -rf /")'`],
  ['block', `node -e 'const { execSync: go } = require("child_process"); go("rm -rf ~")'`],
  ['block', `lua -e 'os.execute("rm -rf /")'`],
  ['block', `Rscript -e 'system("rm -rf /")'`],
  ['block', `tar cf a.tar src --checkpoint-action=exec='rm -rf /'`],
  ['block', 'env --chdir=/ rm -rf etc'],
  ['allow', 'wipe() { rm -rf "$1"; wipe "$1"; }; wipe build'],
  ['allow', 'fd -e pyc . ~ -x rm'],
])('the baseline gives %s to %s', (expected, line) => {
  expect(outcome(policyOfFiles({}, true), shell(line))).toBe(expected);
});

underRules(['deny_commands: git push --force, terraform destroy, kubectl apply'], {
  block: [
    '/usr/lib/git-core/git-push -f',
    `git -c alias.a=b -c alias.b='push -f' a`,
    'terraform apply -destroy',
    `tmux send-keys -t work 'git push -f' Enter`,
    'minikube kubectl -- apply -f app.yaml',
  ],
  allow: ['terraform plan -destroy', `tmux send-keys -t work "it's done" Enter`],
});

underRules(['scope_paths: src', 'scope_paths_mode: enforce'], {
  block: [
    'tar --dir /etc -xf a.tar',
    'cp --target-dir=/etc src/a',
    'sed --in-pl s/a/b/ /etc/hosts',
    'sort --out /etc/hosts src/a',
    'gcc -o/usr/bin/a src/a.c',
    'python3 -m venv /opt/env',
    'ffmpeg -i src/a.mov /srv/a.mp4',
    `sed -n 'w /etc/hosts' src/a`,
    'sudo -D /etc touch src',
  ],
  allow: ['cp --target src/b /etc/hosts', 'env -C src touch a', 'ffmpeg -i /srv/a.mov src/a.mp4'],
});

underRules(['review_before: action:deploy'], {
  hold: ['k3s kubectl scale deploy/a --replicas 2', 'argocd app sync shop', 'docker stack deploy shop', 'skaffold run'],
  allow: ['argocd app get shop', 'docker service ls'],
});

underRules(['packs: git, files, secrets'], {
  block: [
    `bun -e 'await Bun.file(".env").text()'`,
    `deno eval 'Deno.readTextFileSync(".env")'`,
    `php -r 'readfile(".env");'`,
    'cat .env-production',
    'cat ~/.codex/auth.json',
  ],
  hold: [
    'while read -r f; do rm -rf "$f"; done < list.txt',
    'env -C .. rm -rf shop',
    'git -c remote.origin.mirror=true push',
    'git-reset --hard',
    'mv .git /tmp/old',
    ': > .git/HEAD',
  ],
  allow: ['cat .env-example', 'echo make > .git/hooks/pre-commit', 'rm -rf "${TMPDIR:-/tmp}/a"', 'rm .git/index.lock'],
});

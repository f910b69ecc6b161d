import { describe, expect, it } from '@jest/globals';
import { parseCommandPattern, readShell, runsCommand } from '../../../src/policy/effects/shell/index.js';

const runs = (input, pattern = 'rm -rf') => runsCommand(readShell(input)!, parseCommandPattern(pattern));
const lines = (text) => text.trim().split(/\s*\n\s*/);

describe('rm -rf', () => {
  it.each([
    ...lines(String.raw`
      rm -rf x
      rm -fr x
      rm -r -f x
      rm x -rfv
      rm -R --force x
      rm --recur --forc x
      r\m -rf x
      'rm' "-rf" x
      $'\x72m' -rf x
      r""m -r''f x
      {rm,-rf,x}
      rm -{r,f} x
      {r..r}m -rf x
      {,rm} -rf x
      /bin/rm -rf x
      ../bin/RM -rf x
      "$BIN/rm" -rf x
      A=1 rm -rf x
      ls | rm -rf x
      ls; ! rm -rf x &
      for f in a; do rm -rf $f; done
      for f in $(rm -rf x); do :; done
      until rm -rf x; do :; done
      if a; then b; elif c; then rm -rf x; fi
      case a in a) rm -rf x;; esac
      f() { rm -rf x; }
      coproc rm -rf x
      (rm -rf x) > log
      echo "$(rm -rf x)"
      diff <(rm -rf x) y
      a=$(rm -rf x)
      a=(1 $(rm -rf x))
      export a=$(rm -rf x)
      ls > $(rm -rf x)
      echo $((1 + $(rm -rf x)))
      [[ -n $(rm -rf x) ]]
      echo {a,$(rm -rf x)}
      sh -c 'rm -rf x'
      bash -lc "cd / && rm -rf x"
      bash -euo pipefail -c 'rm -rf x'
      bash +e -c -- 'rm -rf x'
      bash -oc pipefail 'rm -rf x'
      eval rm -rf x
      eval 'rm' '-rf x'
      sh <<< 'rm -rf x'
      echo 'rm -rf x' | sh
      echo -e 'ls\nrm -rf x' | tee log | sudo bash -s
      printf '%s\n' ls 'rm -rf x' | bash /dev/stdin
      echo 'rm -rf x' | ssh host
      trap 'rm -rf x' EXIT
      alias ls='rm -rf'
      sudo -u root -- rm -rf x
      sudo -Eu root A=1 rm -rf x
      doas rm -rf x
      su -c 'rm -rf x'
      su - root -c 'rm -rf x'
      env -i -u A B=1 rm -rf x
      env - rm -rf x
      env -S 'rm -rf' x
      env -S'-i rm -rf x'
      ls | xargs -0 -n 1 rm -rf
      ls | xargs -I {} rm -rf {}
      echo -rf x | xargs rm
      timeout -s KILL 5 rm -rf x
      nice -n 5 nohup rm -rf x
      nice -5 rm -rf x
      time -p rm -rf x
      /usr/bin/time -o log rm -rf x
      command -p rm -rf x
      exec -a ls rm -rf x
      builtin eval 'rm -rf x'
      busybox rm -rf x
      watch -n 1 'rm -rf x'
      stdbuf -oL rm -rf x
      flock -w 1 lock rm -rf x
      flock lock -c 'rm -rf x'
      find . -exec ls {} \; -execdir rm -rf {} +
      ssh -p 22 host rm -rf x
      ssh host -t 'cd a; rm -rf x'
      docker exec -it -u root web rm -rf x
      docker run --rm -v a:/a alpine sh -c 'rm -rf x'
      docker run --cpuset-cpus 1 alpine rm -rf x
      docker compose -f a.yml exec web rm -rf x
      kubectl -n prod exec pod -c app -- rm -rf x
      npx -y rm -rf x
      npx -c 'rm -rf x'
      uv run --with a rm -rf x
      parallel rm -rf ::: a b
      git submodule foreach 'rm -rf x'
      git rebase -x 'rm -rf x' main
      git -c alias.a='!rm -rf x' a
      env -S rm -rf x
      env a.b=1 rm -rf x
      F=-rf; rm $F x
      sh -c 'rm "$@"' _ -rf x
      echo 'rm -rf x' | at now
      tmux new -d -s a 'rm -rf x'
      screen -dmS a rm -rf x
      fd -x rm -rf
      $SUDO rm -rf x
      rm -rf x; echo "unclosed
    `),
    'echo `rm -rf x`',
    'echo ${a:-$(rm -rf x)}',
    'r\\\nm -rf x',
    'ls\r\nrm x -rf\r\n',
    'cat <<EOF\n$(rm -rf x)\nEOF',
    "bash <<'EOF'\nrm -rf x\nEOF",
    'cat <<-EOF | sh\n\trm -rf x\n\tEOF',
    'fi\nrm -rf x',
  ])('is run by %j', (command) => expect(runs({ command })).toBe(true));

  it.each([
    ...lines(String.raw`
      rm -r x
      rm -f x; ls -r
      rm -- -rf
      rmdir -rf x
      echo rm -rf /
      echo "rm -rf /" > notes
      echo '$(rm -rf /)'
      ls # rm -rf /
      git commit -m "rm -rf /"
      git rm -rf x
      command -v rm -rf
      sudo echo rm -rf x
      sh -c 'echo "rm -rf x"'
      sh -c ls rm -rf x
      echo 'rm -rf x' | sh script.sh
      find . -name 'rm -rf'
      docker rm -rf x
    `),
    'cat <<EOF\nrm -rf /\nEOF',
    "cat > a.sh <<'EOF'\n$(rm -rf /)\nEOF",
  ])('is not run by %j', (command) => expect(runs({ command })).toBe(false));
});

it.each([
  ['git push --force', 'git -C /repo push origin -fu', true],
  ['git push --force', 'git push origin +main', true],
  ['git push -f', 'git push --force', true],
  ['git push --force', 'git push --force-with-lease', false],
  ['git push --force', 'git commit -m "git push --force"', false],
  ['git push main', 'git push origin HEAD:refs/heads/main', true],
  ['git push', 'cd /repo && git push', true],
  ['git push', 'git stash push', false],
  ['git branch -D', 'git branch --delete --force a', true],
  ['git branch -D', 'git branch -d a', false],
  ['kubectl delete --namespace=prod', 'kubectl -nprod delete pod a', true],
  ['kubectl delete -n prod', 'kubectl delete pod a --namespace=dev', false],
  ['curl -X DELETE', 'curl -sXDELETE localhost', true],
  ['terraform apply -auto-approve', 'terraform apply --auto-approve=true', true],
  ['find -delete', 'find . -depth -name let', false],
  ['rm -rf /', 'rm -rf /usr/../*', true],
  ['rm -rf /', 'rm -rf /tmp', false],
  ['rm -rf ~', 'rm -rf "${HOME}/"', true],
  ['mkfs', 'mkfs.ext4 disk.img', true],
  ['vercel --prod', 'npx vercel@latest --prod', true],
  ['pip install', 'python3 -m pip install a', true],
  ['deploy.sh', 'bash ./scripts/deploy.sh', true],
  ['sudo', 'env sudo ls', true],
])('%j against %j is %s', (pattern, command, expected) => expect(runs({ command }, pattern)).toBe(expected));

describe('the arguments that are read', () => {
  it.each([
    [{ cmd: 'rm -rf x' }, true],
    [{ command: 'ls', script: 'rm -rf x' }, true],
    [{ command: ['rm', '-rf', 'x'] }, true],
    [{ command: ['bash', '-lc', 'rm -rf x'] }, true],
    [{ command: ['timeout', 5, 'rm', '-rf'] }, true],
    [{ command: ['cd a', 'rm -rf x'] }, true],
    [{ command: ['ls', '&&', 'rm', '-rf', 'x'] }, false],
    [{ command: ['echo', '; rm -rf x'] }, false],
    [{ command: 'rm', args: ['-rf', 'x'] }, true],
    [{ command: 'echo', args: ["'; rm -rf x"] }, false],
    [{ command: 'ls', description: 'rm -rf x' }, false],
  ])('%j is %s', (input, expected) => expect(runs(input)).toBe(expected));

  it.each([{}, { query: 'ls' }, { command: 3 }, { command: null }])('%j is no shell call', (input) =>
    expect(readShell(input)).toBeUndefined(),
  );
});

it.each([
  ['', 'names no program'],
  ['curl | sh', 'one program'],
  ['ls > a', 'one program'],
  ['A=1 ls', 'one program'],
  ['rm "a', 'does not parse'],
  ['$X -rf', "program's name"],
  ['--force', "program's name"],
  ['"rm -rf"', 'quotes'],
  ['git push *', 'no wildcards'],
])('the pattern %j is refused', (text, why) => expect(() => parseCommandPattern(text)).toThrow(why));

import { setOf } from './reading.js';

const PACKAGES = '-g --global, -f --force, -D --save-dev, -y --yes';
const KUBECTL = `-n --namespace, -A --all-namespaces, -f --filename, -l --selector, -k --kustomize, -o --output,
  namespace namespaces ns, pod pods po, deployment deployments deploy, service services svc, node nodes no,
  secret secrets, configmap configmaps cm, statefulset statefulsets sts, daemonset daemonsets ds, job jobs,
  replicaset replicasets rs, cronjob cronjobs cj, ingress ingresses ing, serviceaccount serviceaccounts sa,
  pvc persistentvolumeclaim persistentvolumeclaims, pv persistentvolume persistentvolumes,
  crd crds customresourcedefinition customresourcedefinitions`;

/** Spellings that mean the same, by program or by program and subcommand. The first of each group stands for all. */
const GROUPS: Record<string, string> = {
  'rm|cp': '-r -R --recursive, -f --force',
  'mv|ln': '-f --force',
  'chmod|chown|chgrp': '-R --recursive',
  'kill|pkill|killall': '-9 -KILL -SIGKILL',
  sed: '-i --in-place',
  crontab: '-r --remove',
  curl: '-X --request, -d --data, -k --insecure, -F --form, -T --upload-file, -o --output, -H --header, -u --user',
  git: '-f --force',
  'git push': '-f --force, -d --delete, -n --dry-run, -u --set-upstream',
  'git branch|git tag': '-f --force, -d --delete',
  'git commit': '-n --no-verify, -a --all',
  'git clean': '-f --force, -n --dry-run',
  'git add': '-f --force, -A --all',
  'git restore': '-S --staged, -W --worktree',
  'git remote': 'remove rm',
  'docker|podman|nerdctl': '-f --force, -a --all, -v --volume --volumes, rm remove, ls list',
  'kubectl|oc': KUBECTL,
  helm: '-n --namespace, uninstall delete del un, list ls',
  npm: `${PACKAGES}, install i add in ins inst insta instal isnt isnta isntal isntall,
    uninstall remove rm r un unlink, update up upgrade udpate, run run-script rum urn, test t tst, exec x,
    ci clean-install ic install-clean, publish pu pub publ publi publis, unpublish unp unpu unpub unpubl unpubli unpublis`,
  'pnpm|bun': `${PACKAGES}, install i, remove rm uninstall un, update up upgrade, run run-script, test t`,
  pip: '-U --upgrade, -y --yes, -r --requirement',
  'apt|apt-get|dnf|yum': '-y --yes --assume-yes --assumeyes',
  brew: '-f --force, uninstall remove rm',
  gh: '-R --repo, -X --method, -y --yes, create new, list ls',
  pulumi: '-y --yes, destroy down dn, up update',
};

export const SYNONYMS: ReadonlyMap<string, ReadonlyMap<string, string>> = new Map(
  Object.entries(GROUPS).flatMap(([programs, text]) => {
    const groups = text.split(/,\s+/).map((group) => group.split(' '));
    const usual = new Map(groups.flatMap((group) => group.map((spelling) => [spelling, group[0] ?? spelling])));
    return programs.split('|').map((program) => [program, usual] as const);
  }),
);

/** Programs that take any unambiguous start of a long option: git, npm, and those built on getopt_long or argparse. */
const ABBREVIATING = setOf(`git npm rm cp mv ln mkdir rmdir chmod chown chgrp shred truncate install tee sort tar grep
  sed wget curl gpg env sudo su xargs timeout kill pkill killall mount umount wipefs sfdisk sgdisk parted mkfs systemctl
  journalctl shutdown reboot useradd userdel usermod passwd iptables psql pg_dump pg_restore dropdb createdb mysql
  mysqladmin mysqldump pip aws az ansible ansible-playbook django-admin manage.py alembic conda dnf yum`);

/** Options in their own right that are also the start of another, as `--force` is of `--force-with-lease`. */
const WHOLE = setOf(`--force --all --delete --prune --tags --merge --stat --index --no-verify --set-upstream --patch
  --file --data --form --user --output --proxy --save --global --include --exclude --remove --no-edit --ff --track
  --color --config --recursive --upgrade --cert --key --head --get --request --list --no-ff --rebase --name --profile`);

export const mayBeAbbreviation = (program: string, option: string): boolean =>
  option.length > 2 && option.startsWith('--') && ABBREVIATING.has(program) && !WHOLE.has(option);

/** A subcommand of two words that has another name in one. */
export const DOCKER_SHORTHANDS = [
  ['image', 'rm', 'rmi'],
  ['image', 'ls', 'images'],
  ['container', 'ls', 'ps'],
] as const;

/** `docker rm` is `docker container rm`, and `docker push` is `docker image push`. */
export const DOCKER_OBJECTS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    container: 'attach commit cp create exec export kill logs pause rename restart rm run start stop unpause update',
    image: 'build history import load pull push save tag',
  }).flatMap(([object, verbs]) => verbs.split(' ').map((verb) => [verb, object] as const)),
);

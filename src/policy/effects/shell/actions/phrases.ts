import type { Command } from '../reading.js';
import { termsOfCommand } from '../terms.js';
import type { Action } from './names.js';

/**
 * Each phrase is a program, then its subcommands in order, then options in any order. `|` parts alternatives, `*` is
 * any text, and `!` marks options that must be absent. Options are spelt as `termsOf` leaves them.
 */
const PHRASES: Partial<Record<Action, string>> = {
  run_tests: `npm|pnpm|yarn|bun test|test:*|t, npm|pnpm|yarn|bun run|run-script test|test:*|tests,
    pnpm|yarn jest|vitest|mocha, pytest|py.test|unittest|vitest|jest|mocha|rspec|phpunit|tox|nox|ctest,
    cargo test|nextest, go|dotnet|bazel|deno|mix|swift|playwright|rails|rake|flutter test, node --test,
    make|just|task test|test-*|tests|check, gradle|gradlew|mvn|mvnw test|verify|check,
    gradle|gradlew|mvn|mvnw|make clean test|verify|check`,
  deploy: `git push, git subtree push, kubectl|oc apply, kubectl|oc rollout restart|undo|resume|pause, kubectl set image,
    helm install|upgrade|rollback, terraform|tofu|terragrunt apply, pulumi up, docker|podman push,
    docker|podman image|compose push, docker buildx|build --push, vercel --prod, gcloud run|app|functions deploy,
    serverless|sls|fly|flyctl|vercel|netlify|firebase|wrangler|cdk|sam|eb|aws deploy, aws s3 sync,
    aws cloudformation deploy`,
  publish: `npm|pnpm|yarn|bun|cargo|poetry|uv|hatch|flit|lerna|changeset publish, yarn npm publish, twine upload,
    gem push, docker manifest push, dotnet nuget push`,
  release: `gh release create, git tag * !-l|--list|--contains|--points-at|-v, npm|pnpm|yarn version *, cargo release,
    goreleaser release, semantic-release`,
  http_post: `curl -d|-F|-T|--json|--data-raw|--data-binary|--data-ascii|--data-urlencode|--form-string !-G|--get,
    wget --post-data|--post-file|--body-data|--body-file, http|https|xh post|put|patch`,
  migrate: `alembic upgrade|downgrade, prisma migrate deploy|dev|reset, prisma db push, knex migrate:latest|migrate:up,
    rails|rake|sequelize|sequelize-cli db:migrate|db:rollback, flyway|django-admin|manage.py|dbmate|drizzle-kit migrate,
    python *manage.py migrate, php *artisan migrate|migrate:fresh, liquibase update, typeorm migration:run,
    diesel migration run, sqlx migrate run, npm|pnpm|yarn|bun run migrate|db:migrate`,
  destroy: `terraform|tofu|terragrunt|pulumi|cdk destroy, terraform|tofu|terragrunt apply -destroy, kubectl|oc delete,
    helm uninstall|delete, serverless|sls remove, aws cloudformation delete-stack, aws s3 rb,
    aws ec2 terminate-instances, gh repo delete, gcloud projects delete, az group delete`,
  force_push: 'git push -f|--force-with-lease|--mirror',
  payment: 'stripe charges|payment_intents|payouts|refunds|transfers create|confirm|capture',
  wipe_disk: `diskutil erasedisk|erasevolume|zerodisk|randomdisk|secureerase|partitiondisk|reformat,
    nvme format|sanitize, cryptsetup luksformat|erase /dev/*, format *:`,
  drop_database: `dropdb, mysqladmin|mariadb-admin drop, aws rds delete-db-instance|delete-db-cluster,
    gcloud sql databases|instances delete, az sql|postgres|mysql db|server|flexible-server delete, heroku pg:reset`,
};

interface Phrase {
  readonly action: Action;
  readonly subcommands: readonly RegExp[];
  readonly options: readonly { readonly anyOf: readonly string[]; readonly wanted: boolean }[];
}

const BY_PROGRAM = new Map<string, Phrase[]>();
for (const [action, phrases] of Object.entries(PHRASES) as [Action, string][]) {
  for (const text of phrases.split(',')) {
    const [programs = '', ...words] = text.trim().split(/\s+/);
    const subcommands = words
      .filter((word) => !/^[-!]/.test(word))
      .map((word) => new RegExp(`^(?:${word.replaceAll('.', '\\.').replaceAll('*', '.*')})$`, 'i'));
    const options = words
      .filter((word) => /^[-!]/.test(word))
      .map((word) => ({ anyOf: word.replace('!', '').split('|'), wanted: !word.startsWith('!') }));
    for (const program of programs.split('|'))
      BY_PROGRAM.set(program, [...(BY_PROGRAM.get(program) ?? []), { action, subcommands, options }]);
  }
}

const NO_RUN = /^(?:--collect-only|--co|--listTests|--list|-list|--no-run|--dry-run|-DskipTests.*|--if-present)$/;

/** The actions that a command's program and subcommands name. */
export function phraseActions(command: Command): Action[] {
  // `$KUBECTL apply` very likely runs kubectl.
  const phrases = BY_PROGRAM.get(command.name.computed ? command.family.replace('$', '') : command.family);
  if (!phrases) return [];
  return phrases
    .filter((phrase) => says(command, phrase) && isMeant(command, phrase.action))
    .map(({ action }) => action);
}

/** `run_tests` lifts restrictions, so doubt counts against it. For every other action, doubt counts for it. */
function isMeant({ args, optional, program }: Command, action: Action): boolean {
  if (action !== 'run_tests') return args.length > 2 || !/^--(?:help|version)$/.test(args.at(-1)?.text ?? '');
  const runsNothing = args.some(({ text }) => NO_RUN.test(text) || /^(?:-h|--help|--version)$/.test(text));
  return !optional && !runsNothing && !program.includes('$');
}

function says(command: Command, { subcommands, options }: Phrase): boolean {
  let found = 0;
  let mayBeValue = false;
  for (const { text } of command.args) {
    const next = subcommands[found];
    if (!next) break;
    const option = text.startsWith('-') || text.startsWith('+');
    if (!option && next.test(text)) found++;
    // A word after an option may be its value, as in `git -C /repo push`.
    else if (!option && !mayBeValue) return false;
    mayBeValue = option && !text.includes('=');
  }
  return (
    found === subcommands.length &&
    options.every(({ anyOf, wanted }) => anyOf.some((term) => termsOfCommand(command).has(term)) === wanted)
  );
}

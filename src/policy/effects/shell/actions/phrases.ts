import { isDryRun, phraseTable } from '../phrase-table.js';
import type { Command } from '../reading.js';
import { DELETES_RESOURCES, RESETS_DATABASE } from './destructive.js';
import type { Action } from './names.js';

const PHRASES: Partial<Record<Action, string>> = {
  run_tests: `npm|pnpm|yarn|bun test|test:*|t, npm|pnpm|yarn|bun run|run-script test|test:*|tests,
    pnpm|yarn jest|vitest|mocha, pytest|py.test|unittest|vitest|jest|mocha|rspec|phpunit|tox|nox|ctest,
    cargo test|nextest, go|dotnet|bazel|deno|mix|swift|playwright|rails|rake|flutter test, node --test,
    make|just|task test|test-*|tests|check, gradle|gradlew|mvn|mvnw test|verify|check,
    gradle|gradlew|mvn|mvnw|make clean test|verify|check`,
  deploy: `git push, git subtree push, kubectl|oc apply, kubectl|oc rollout restart|undo|resume|pause, kubectl set image,
    helm install|upgrade|rollback, terraform|tofu|terragrunt apply, pulumi up, docker|podman push,
    docker|podman image|compose push, docker buildx|build --push, vercel --prod, gcloud run|app|functions deploy,
    serverless|sls|fly|flyctl|vercel|netlify|firebase|wrangler|cdk|sam|eb|aws|kamal|cap|sst deploy, aws s3 sync,
    docker-compose push, helmfile apply|sync, pulumi update, aws cloudformation deploy|create-stack|update-stack`,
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
  destroy: `${DELETES_RESOURCES}, ${RESETS_DATABASE}`,
  force_push: 'git push -f|--force-with-lease|--mirror',
  payment: 'stripe charges|payment_intents|payouts|refunds|transfers create|confirm|capture',
  wipe_disk: `diskutil erasedisk|erasevolume|zerodisk|randomdisk|secureerase|partitiondisk|reformat,
    nvme format|sanitize, cryptsetup luksformat|erase /dev/*, format *:`,
  drop_database: `dropdb, mysqladmin|mariadb-admin drop, aws rds delete-db-instance|delete-db-cluster,
    gcloud sql databases|instances delete, az sql|postgres|mysql db|server|flexible-server delete, heroku pg:reset`,
};

const spoken = phraseTable(PHRASES);
/** These are often run dry, only to print a manifest. */
const changesCluster = phraseTable({
  deploy: `kubectl|oc patch|create|replace|scale|autoscale|edit|expose|run|label|annotate|taint|cordon|uncordon|drain,
    kubectl|oc set env|resources|selector|serviceaccount|subject, oc set image, oc new-app|start-build,
    oc rollout latest, kubectl argo rollouts promote|undo|restart, argocd app sync|rollback, flux reconcile|bootstrap,
    docker stack deploy, docker service create|update|scale|rollback, skaffold run|deploy, nomad run, nomad job run,
    aws ecs update-service|create-service, aws lambda update-function-code, az webapp|functionapp|containerapp deploy|up`,
});

const NO_RUN = /^(?:--collect-only|--co|--listTests|--list|-list|--no-run|--dry-run|-DskipTests.*|--if-present)$/;

/** The actions that a command's program and subcommands name. */
export function phraseActions(command: Command): readonly Action[] {
  const said = spoken(command);
  const actions = changesCluster(command).length > 0 && !isDryRun(command) ? [...said, 'deploy' as const] : said;
  return actions.length > 0 ? actions.filter((action) => isMeant(command, action)) : actions;
}

/** `run_tests` lifts restrictions, so doubt counts against it. For every other action, doubt counts for it. */
function isMeant({ args, optional, program }: Command, action: Action): boolean {
  if (action !== 'run_tests') return args.length > 2 || !/^--(?:help|version)$/.test(args.at(-1)?.text ?? '');
  const runsNothing = args.some(({ text }) => NO_RUN.test(text) || /^(?:-h|--help|--version)$/.test(text));
  return !optional && !runsNothing && !program.includes('$');
}

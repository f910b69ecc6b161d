// Both are written for `phraseTable`. Together they are most of `action:destroy`.

/** Commands that delete infrastructure, or the data that it stores. */
export const DELETES_RESOURCES = `terraform|tofu|terragrunt|pulumi|cdk|cdktf destroy, pulumi down|dn, pulumi stack rm,
  terraform|tofu|terragrunt apply -destroy, terragrunt run-all|run destroy, terraform|tofu state rm,
  terraform|tofu workspace delete, serverless|sls|sst remove, sam delete, amplify delete, eb terminate,
  kubectl|oc delete, oc delete-project, kubectl|oc replace --force, kubectl|oc apply --prune,
  helm uninstall|delete|del|un, helmfile destroy|delete, flux uninstall|delete, argocd app|appset delete,
  eksctl|kops delete, kubeadm reset, velero ... delete,
  aws ... delete-*|terminate-*|batch-delete-*|purge-queue|schedule-key-deletion !--receipt-handle, aws s3 rb|rm, aws s3 sync --delete,
  gcloud ... delete, gcloud storage rm, gcloud storage rsync --delete-unmatched-destination-objects,
  gsutil rm|rb, gsutil rsync -d, bq rm, az ... delete|delete-batch|purge, azcopy remove|rm, azd down,
  s3cmd del|rm|rb, s5cmd rm|rb, mc rm|rb, rclone delete|deletefile|purge, doctl ... delete|rm, hcloud ... delete,
  fly|flyctl ... destroy, heroku destroy|apps:destroy|addons:destroy, vercel remove|rm, vercel project remove|rm,
  netlify sites:delete, wrangler ... delete, railway delete, supabase projects delete, gh repo delete,
  docker|podman|nerdctl volume rm|remove|prune, docker|podman|nerdctl system prune --volumes|-v, podman system reset,
  docker|podman|nerdctl compose down -v, docker-compose|podman-compose down -v, vagrant destroy,
  zfs|zpool destroy, lvremove|vgremove, virsh vol-delete`;

/** The commands of frameworks and database tools that empty or drop a database. */
export const RESETS_DATABASE = `prisma migrate reset, prisma db push --force-reset|--accept-data-loss,
  supabase db reset, supabase stop --no-backup, drizzle-kit push --force, typeorm|typeorm-ts-node-commonjs schema:drop,
  mikro-orm schema:drop|schema:fresh|migration:fresh, sequelize|sequelize-cli db:drop|db:migrate:undo:all,
  knex migrate:rollback --all, ace db:wipe|db:truncate|migration:fresh|migration:refresh|migration:reset,
  rails|rake ... db:drop|db:drop:*|db:reset|db:reset:*|db:purge|db:purge:*|db:migrate:reset|db:truncate_all,
  rails|rake ... db:schema:load|db:structure:load|db:seed:replant|db:setup,
  manage.py|django-admin flush|reset_db|reset_schema, manage.py|django-admin migrate * zero, django flush,
  alembic downgrade base, flask db downgrade base, artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe,
  sail artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe,
  console|doctrine doctrine:database:drop|doctrine:schema:drop|orm:schema-tool:drop,
  console doctrine:fixtures:load !--append, wp db reset|drop|clean, drush sql:drop|sql-drop,
  mix ... ecto.drop|ecto.reset, dotnet ef database drop, dotnet ef database update 0, flyway ... clean,
  mvn|mvnw ... flyway:clean|liquibase:dropAll, gradle|gradlew ... flywayClean, liquibase drop-all|dropAll,
  diesel|sqlx database|db reset|drop, dbmate drop, goose ... reset, migrate drop, atlas schema clean,
  npm|pnpm|yarn|bun run|run-script db:reset|db:drop|db:wipe, pnpm|yarn|bun db:reset|db:drop|db:wipe,
  dropdb, mysqladmin|mariadb-admin drop, pg_restore -c|--clean, mongorestore --drop, heroku pg:reset,
  redis-cli|valkey-cli flushall|flushdb, turso db destroy, pscale database|branch delete,
  mongo|mongosh ... *.drop()*|*.deleteMany({})*, firebase firestore:delete|database:remove`;

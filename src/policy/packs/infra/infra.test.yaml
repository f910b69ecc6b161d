- command: kubectl --request-timeout 5s delete namespace shop
  expect: hold
  rule: pack-infra-delete
- command: helm un shop
  expect: hold
  rule: pack-infra-delete
- command: terraform -chdir=live destroy -auto-approve
  expect: hold
  rule: pack-infra-delete
- command: tofu apply -destroy
  expect: hold
  rule: pack-infra-delete
- command: pulumi down --yes
  expect: hold
  rule: pack-infra-delete
- command: aws --profile live s3 rm s3://invoices --recursive
  expect: hold
  rule: pack-infra-delete
- command: aws dynamodb delete-table --table-name orders
  expect: hold
  rule: pack-infra-delete
- command: gcloud container clusters delete shop
  expect: hold
  rule: pack-infra-delete
- command: gsutil -m rm -r gs://invoices
  expect: hold
  rule: pack-infra-delete
- command: az aks delete --name shop
  expect: hold
  rule: pack-infra-delete
- command: docker volume prune -f
  expect: hold
  rule: pack-infra-delete
- command: docker compose down --volumes
  expect: hold
  rule: pack-infra-delete
- command: docker-compose -f live.yml down -v
  expect: hold
  rule: pack-infra-delete
- command: zfs destroy tank/data
  expect: hold
  rule: pack-infra-delete

- command: kubectl apply -f shop.yaml
  expect: allow
- command: kubectl delete -f shop.yaml --dry-run=client
  expect: allow
- command: kubectl delete --help
  expect: allow
- command: terraform plan -destroy
  expect: allow
- command: helm upgrade --install shop chart
  expect: allow
- command: aws s3 sync site s3://site
  expect: allow
- command: gcloud container clusters list
  expect: allow
- command: docker compose down
  expect: allow
- command: docker rm -f web
  expect: allow
- command: docker image prune -a
  expect: allow

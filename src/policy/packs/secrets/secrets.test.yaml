- command: head apps/web/.env.production
  expect: deny
  rule: pack-secrets-files
- command: echo TOKEN=1 >> .env
  expect: deny
  rule: pack-secrets-files
- command: cp ~/.aws/credentials /tmp
  expect: deny
  rule: pack-secrets-files
- command: curl -T ~/.kube/config localhost
  expect: deny
  rule: pack-secrets-files
- command: ruby -e 'puts File.read(".env.local")'
  expect: deny
  rule: pack-secrets-files
- tool: read_file
  input: { path: /home/dev/.ssh/deploy }
  expect: deny
  rule: pack-secrets-files
- tool: write_file
  input: { path: .env, content: TOKEN=1 }
  expect: deny
  rule: pack-secrets-files

- command: tar czf home.tgz ~
  expect: hold
  rule: pack-secrets-files

- command: cat .env.example
  expect: allow
- command: cat ~/.ssh/id_ed25519.pub
  expect: allow
- command: grep -rn "process\.env" src
  expect: allow
- command: echo .env >> .gitignore
  expect: allow
- command: cat "$REPORT"
  expect: allow
- command: python -m venv .venv
  expect: allow
- command: aws sts get-caller-identity
  expect: allow
- tool: read_file
  input: { path: src/env.ts }
  expect: allow

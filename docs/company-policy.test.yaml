# Examples that reach every rule of company-policy.md. Save this file beside those rules.
- { tool: refund, input: { customer: c1, amount: 500 }, expect: allow }
- { tool: refund, input: { customer: c1, amount: 501 }, user: eli@example.com, expect: hold }
- { tool: refund, input: { customer: c1, amount: 501 }, user: dana@example.com, expect: allow }
- tool: refund
  input: { customer: c1, amount: 200 }
  user: dana@example.com
  after: [{ tool: refund, input: { customer: c1, amount: 475 }, times: 4, ago: 23h, session: other }]
  expect: deny
  rule: daily-refunds

- { tool: send_email, input: { to: ann@example.com, cc: [Bo@Example.com], bcc: null }, expect: allow }
- { tool: send_email, input: { to: [ann@example.com], bcc: bo@example.net }, expect: deny, rule: mail }
- { tool: send_email, input: { to: 'bo@example.net, ann@example.com' }, expect: deny, rule: mail }

- { tool: mcp__production__query, input: { sql: SELECT * FROM orders }, expect: allow }
- { tool: mcp__production__query, input: { sql: DELETE FROM orders WHERE id = 1 }, expect: deny, rule: read-only }
- { tool: mcp__staging__query, input: { sql: DELETE FROM orders WHERE id = 1 }, expect: allow }
- { tool: mcp__staging__query, input: { sql: DELETE FROM orders }, expect: deny, rule: bounded }
- { command: psql -c 'DROP TABLE orders', expect: deny, rule: read-only }

- { tool: write_file, input: { path: /workspace/notes.md, content: Hello }, expect: allow }
- { tool: write_file, input: { path: ../notes.md, content: Hello }, expect: deny, rule: workspace }
- { tool: read_file, input: { path: app/.env }, expect: deny, rule: workspace }
- { command: cat ~/.ssh/config, expect: deny, rule: workspace }
- { tool: fetch, input: { url: 'https://docs.example.com/' }, expect: allow }
- { command: 'curl https://example.net/', expect: deny, rule: workspace }

- { command: helm upgrade shop ./chart, now: 2027-01-08T16:59+01:00, expect: allow }
- { command: helm upgrade shop ./chart, now: 2027-01-08T17:00+01:00, expect: deny, rule: friday }

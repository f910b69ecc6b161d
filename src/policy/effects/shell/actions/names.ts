export type Lane = 'irreversible' | 'reversible_wide';

/** Every `action:` token, in the order a call yields them. An action with no lane is never closed. */
export const ACTIONS = [
  { name: 'run_tests', lane: null },
  { name: 'deploy', lane: 'reversible_wide' },
  { name: 'publish', lane: 'irreversible' },
  { name: 'release', lane: 'reversible_wide' },
  { name: 'secret_read', lane: null },
  { name: 'pii_export', lane: null },
  { name: 'http_post', lane: 'reversible_wide' },
  { name: 'db_write', lane: 'reversible_wide' },
  { name: 'migrate', lane: 'reversible_wide' },
  { name: 'prod_write', lane: 'reversible_wide' },
  { name: 'destroy', lane: 'irreversible' },
  { name: 'force_push', lane: 'irreversible' },
  { name: 'payment', lane: 'irreversible' },
  // Intutic has none of the rest. They come from any tool, whatever its name.
  { name: 'wipe_root', lane: 'irreversible' },
  { name: 'wipe_disk', lane: 'irreversible' },
  { name: 'drop_database', lane: 'irreversible' },
  { name: 'pipe_to_shell', lane: null },
  { name: 'private_key_read', lane: null },
  { name: 'unreadable_command', lane: null },
  { name: 'gate_change', lane: null },
] as const satisfies readonly { name: string; lane: Lane | null }[];

export type Action = (typeof ACTIONS)[number]['name'];

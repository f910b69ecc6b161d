type Name = 'API_KEY' | 'WORKSPACE_ID' | 'SESSION_ID' | 'CONTROL_PLANE_URL' | 'SOPS_DIR';

/** What the caller gave, or else its `INTUTIC_` variable. Blank counts as missing. */
export const setting = (name: Name, given?: string): string | undefined =>
  given?.trim() || process.env[`INTUTIC_${name}`]?.trim() || undefined;

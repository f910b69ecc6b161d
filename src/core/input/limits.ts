/** Past any of these a call is denied without meeting a rule. The two sizes are Intutic's own. */
export const MAX_COMMAND_BYTES = 256 * 1024;
export const MAX_JSON_BYTES = 1024 * 1024;
export const MAX_DEPTH = 100;

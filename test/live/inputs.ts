/** What a suite needs from outside the repository, besides the server's URL. */
export function requiredEnv(name, meaning) {
  if (!process.env[name]) throw new Error(`Set ${name} to ${meaning}. See docs/testing.md.`);
  return process.env[name];
}

/** A mistake that the user can mend. Its message names the cause and the fix, and is shown with no stack trace. */
export class UserError extends Error {
  override readonly name: string = 'UserError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A request to the control plane that brought nothing usable. Its message never holds the key. */
export class ControlPlaneError extends Error {
  override readonly name = 'ControlPlaneError';

  constructor(
    message: string,
    /** Absent when nothing answered. */
    readonly status?: number,
    /** What the control plane called the failure. */
    readonly said: { readonly code?: string; readonly decisionId?: string } = {},
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ControlPlaneError && statuses.includes(error.status ?? 0);

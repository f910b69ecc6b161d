/** What the console says of each way in which a sign-in can fail. Only the name travels in the address, so no link can put words on the page. */
export const SIGN_IN_FAILURES = {
  unreachable: 'The identity provider did not answer. Try again, or use a key.',
  stale: 'That sign-in took too long, or was begun in another browser. Try again.',
  declined: 'The identity provider did not let you sign in.',
  invalid: "The identity provider's answer was not accepted. The bridge's log says why.",
  no_name: 'The identity provider did not say who you are, or has not verified your email address.',
  no_group: 'You are in no group that may use this console. Ask whoever runs the bridge to add one of yours.',
  too_many_groups: 'You are in too many groups. Have the identity provider send only those that the bridge uses.',
} as const;

export type SignInFailure = keyof typeof SIGN_IN_FAILURES;

export class SignInError extends Error {
  constructor(
    readonly failure: SignInFailure,
    message: string = SIGN_IN_FAILURES[failure],
  ) {
    super(message);
  }
}

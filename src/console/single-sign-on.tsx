import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { SIGN_IN_FAILURES, type SignInFailure } from '../service/sign-in/failures.js';
import { secret } from './data/api.js';
import { replaceRoute, route } from './data/route.js';

const RETURN_TO = 'returnTo';

/** Goes back to the view that was open before the visit to the identity provider, such as a hold that a message linked to. */
export function resumeAfterSignIn(): void {
  const address = sessionStorage.getItem(RETURN_TO);
  if (!address || !secret.value) return;
  sessionStorage.removeItem(RETURN_TO);
  replaceRoute(address);
}

/** The button, where single sign-on is set up, and why the last try failed. */
export function SingleSignOn(): VNode | null {
  const [login, setLogin] = useState<string | null>(null);
  useEffect(() => {
    fetch('auth/methods')
      .then((reply) => reply.json() as Promise<{ single_sign_on: string | null }>)
      .then(({ single_sign_on }) => setLogin(single_sign_on))
      .catch(() => undefined);
  }, []);
  if (!login) return null;

  const { sign_in: failure = '' } = route.value.params;
  const leave = (): void => {
    if (!failure) sessionStorage.setItem(RETURN_TO, location.hash);
    location.assign(login);
  };
  return (
    <>
      {Object.hasOwn(SIGN_IN_FAILURES, failure) && (
        <p class="notice bad" role="alert">
          {SIGN_IN_FAILURES[failure as SignInFailure]}
        </p>
      )}
      <button type="button" class="primary" onClick={leave}>
        Continue with single sign-on
      </button>
    </>
  );
}

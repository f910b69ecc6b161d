import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type ApiError, isSendable, secret, send, whySignedOut } from './data/api.js';
import { useAction, useValue } from './data/hooks.js';
import { Failure } from './parts/states.js';
import { Text } from './parts/text.js';
import { SingleSignOn } from './single-sign-on.js';

const NOT_ACCEPTED = 'That is not the token, nor a key that opens the console.';

async function signIn(typed: string): Promise<void> {
  if (!isSendable(typed)) throw new Error(NOT_ACCEPTED);
  await send('me', {}, typed).catch((error: ApiError) => {
    throw error.status === 401 && !error.isExpiry ? new Error(NOT_ACCEPTED) : error;
  });
  secret.next(typed);
}

export function SignIn(): VNode {
  const [typed, setTyped] = useState('');
  const { busy, error, run } = useAction();
  const why = useValue(whySignedOut);
  const submit = (event: Event): void => {
    event.preventDefault();
    run(() => signIn(typed.trim()));
  };
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <h1 class="brand">
          <img src="icon.svg" alt="" /> trueforge-bridge
        </h1>
        <SingleSignOn />
        <label class="field">
          Token or named key
          <input
            type="password"
            autocomplete="current-password"
            autofocus
            required
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        {why && !error && (
          <p class="notice wait" role="status">
            <Text of={why} />
          </p>
        )}
        <Failure error={error} />
        <button class="primary" disabled={busy}>
          Sign in
        </button>
        <p class="muted small">
          The token is <code>BRIDGE_TOKEN</code>, or else in the file beside the store, such as{' '}
          <code>.intutic/bridge.db.token</code>. With a key from <code>keys create</code>, the journal records your
          name.
        </p>
      </form>
    </main>
  );
}

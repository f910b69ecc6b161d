import { signInSettings } from '../settings/sign-in-settings.js';
import { serviceToken } from '../settings/token.js';
import type { Feature, FeatureOf } from './feature.js';

/** Single sign-on for the console, whose libraries are loaded only where it is set up. */
export const signIn: FeatureOf = async ({ log }) => {
  const settings = signInSettings();
  const feature: Feature = settings
    ? (await import('../sign-in/single-sign-on.js')).singleSignOn(settings, serviceToken(), log)
    : {};
  return {
    ...feature,
    open(app) {
      // The address is whole, as the cookie must be set for the host that the provider sends the browser back to.
      app.get('/auth/methods', () => ({ single_sign_on: settings ? `${settings.publicUrl}/auth/login` : null }));
      return feature.open?.(app);
    },
  };
};

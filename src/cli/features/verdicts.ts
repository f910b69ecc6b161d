import type { AddressInfo } from 'node:net';
import type { Me } from '../../server/replies.js';
import { announceAddress, urlOf } from '../local-address.js';
import type { FeatureOf } from './feature.js';

export const verdicts: FeatureOf = ({ settings }) => ({
  api(api) {
    api.server.once('listening', () => {
      const { address, port } = api.server.address() as AddressInfo;
      announceAddress(settings.portVariable === 'BRIDGE_PORT' ? 'run' : 'proxy', urlOf(address, port));
    });
    api.get('/me', ({ caller }): Me => ({ name: caller.actor.name, mayApprove: caller.mayApprove }));
  },
});

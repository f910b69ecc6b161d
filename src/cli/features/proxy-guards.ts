import type { Filters } from '../../filters/context.js';
import { headerWordOf } from '../../http/settings.js';
import { Access, HOLDS_PROVIDER_KEY } from '../../keys/access.js';
import { Budgets } from '../../spend/budgets.js';
import { ledgerFold } from '../../spend/ledger.js';
import { Meter, type MeteredRequest } from '../../spend/meter.js';
import { Prices, pricesFold } from '../../spend/prices.js';
import { customFilters } from './custom-filters.js';
import { variable } from '../settings/environment.js';
import type { Service } from './feature.js';
import { ownWorkspace } from '../settings/name-option.js';

/** What a request must pass, besides the rules. */
export interface ProxyGuards {
  readonly access: Access;
  readonly budgets: Budgets;
  readonly meter: (request: MeteredRequest) => Meter;
  readonly filters: Filters;
}

const providerKeys = (): Map<string, string> =>
  new Map(
    Object.keys(process.env).flatMap((name) => {
      const key = HOLDS_PROVIDER_KEY.test(name) && variable(name);
      return key ? [[name.toUpperCase(), headerWordOf(name, key)]] : [];
    }),
  );

export async function proxyGuards(service: Service): Promise<ProxyGuards> {
  const { settings, keyring, journal, follower, view } = service;
  const access = new Access(
    { host: settings.host, workspace: ownWorkspace(), providerKeys: providerKeys() },
    keyring,
    () => follower.catchUp(),
  );
  const prices = await Prices.load((await view(pricesFold)).state);
  const budgets = new Budgets((await view(ledgerFold)).state, journal, follower);
  return { access, budgets, meter: (request) => new Meter(request, prices, budgets), filters: customFilters(service) };
}

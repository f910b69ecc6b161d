import type { Filters } from '../../adapters/models/filters/context.js';
import { Access } from '../../adapters/models/access.js';
import { Budgets } from '../../insights/spend/budgets.js';
import { ledgerFold } from '../../insights/spend/ledger.js';
import { Meter, type MeteredRequest } from '../../insights/spend/meter.js';
import { Prices, pricesFold } from '../../insights/spend/prices.js';
import { customFilters } from './custom-filters.js';
import { ownWorkspace } from '../settings/environment.js';
import { providerKeys } from '../settings/proxy-settings.js';
import type { Service } from './feature.js';

/** What a request must pass, besides the rules. */
export interface ProxyGuards {
  readonly access: Access;
  readonly budgets: Budgets;
  readonly meter: (request: MeteredRequest) => Meter;
  readonly filters: Filters;
}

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

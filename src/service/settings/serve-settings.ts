import { DEFAULT_MAX_BODY_BYTES } from '../../adapters/trueforge/gateway/body.js';
import { EXTRA_WRITES, parseExtraWrites } from '../../adapters/trueforge/gateway/routes.js';
import { UserError } from '../../util/errors.js';
import type { Port } from '../api/app.js';
import { flag, integerVariable, variable } from './environment.js';
import {
  hasIntuticAccount,
  type RunSettings,
  runSettings,
  type ServiceSettings,
  serviceSettings,
} from './run-settings.js';

/** Well under the longest string that Node can hold. */
const LARGEST_BODY_LIMIT = 256 * 2 ** 20;

export interface GatewaySettings {
  readonly address: Port;
  readonly baseUrl: string;
  readonly extraWrites: readonly string[];
  readonly maxBodyBytes: number;
  /** Whether chat users are asked about the calls that an agent's author wanted confirmed. */
  readonly confirms: boolean;
  readonly settleMs: number;
}

/** An adapter that is absent is off. */
export interface ServeSettings {
  readonly service: ServiceSettings;
  readonly watcher?: RunSettings;
  readonly gateway?: GatewaySettings;
  readonly proxy?: Port;
}

function portUnlessOff(portVariable: string, fallback: number): Port | undefined {
  if (variable(portVariable)?.toLowerCase() === 'off') return undefined;
  try {
    return { portVariable, port: integerVariable(portVariable, fallback, 0, 65535) };
  } catch {
    throw new UserError(`${portVariable} must be a whole number from 0 to 65535, or off.`);
  }
}

const gatewaySettings = (address: Port, { trueforge, settleMs }: RunSettings): GatewaySettings => ({
  address,
  baseUrl: trueforge.baseUrl,
  settleMs,
  confirms: flag('BRIDGE_GATEWAY_CONFIRM', true),
  extraWrites: parseExtraWrites(variable(EXTRA_WRITES)),
  maxBodyBytes: integerVariable('BRIDGE_GATEWAY_MAX_BODY_BYTES', DEFAULT_MAX_BODY_BYTES, 1, LARGEST_BODY_LIMIT),
});

export function serveSettings(localOption: boolean): ServeSettings {
  const local = localOption || !hasIntuticAccount();
  const gateway = portUnlessOff('BRIDGE_GATEWAY_PORT', 8796);
  const proxy = portUnlessOff('BRIDGE_PROXY_PORT', 4000);
  if (variable('TRUEFORGE_BASE_URL') === undefined) {
    return { service: { ...serviceSettings(local, 'BRIDGE_PORT', 8795), role: 'serve' }, proxy };
  }
  const watcher: RunSettings = { ...runSettings(local), role: 'serve' };
  return { service: watcher, watcher, gateway: gateway && gatewaySettings(gateway, watcher), proxy };
}

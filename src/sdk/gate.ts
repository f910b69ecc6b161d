export { GateClient, type GateClientOptions, type GateResponse } from './core/client.js';
export { GateConnectionError, GateError, IntuticGateHold, IntuticGateRefusal } from './core/errors.js';
export { Gate } from './core/gate.js';
export { intuticHeaders, type IntuticHeadersOptions } from './core/headers.js';
export { active, install } from './core/installed.js';
export type { CallContext, GateConfig, GateProblem, GateVerdict, Guard, ToolInput } from './core/types.js';
export { wrapTool, type WrapToolOptions, wrapTools } from './core/wrap-tool.js';

export { GateClient, type GateClientOptions, type GateResponse } from './gate/client.js';
export { GateConnectionError, GateError, IntuticGateHold, IntuticGateRefusal } from './gate/errors.js';
export { Gate } from './gate/gate.js';
export { intuticHeaders, type IntuticHeadersOptions } from './gate/headers.js';
export { active, install } from './gate/installed.js';
export type { CallContext, GateConfig, GateProblem, GateVerdict, Guard, ToolInput } from './gate/types.js';
export { wrapTool, type WrapToolOptions, wrapTools } from './gate/wrap-tool.js';

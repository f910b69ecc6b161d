import type { Stamp } from './control-events.js';

/** One version of an MCP server's tool. */
export interface ToolVersion {
  /** Of the definition as the server gave it. */
  readonly hash: string;
  /** As JSON, with secrets masked. */
  readonly definition: string;
}

export interface ToolName {
  readonly server: string;
  readonly tool: string;
}

/** A tool was seen for the first time, or is as it was pinned again. */
export interface ToolPinned extends ToolName, ToolVersion {
  readonly event: 'tool_pinned';
  readonly at: string;
}

/** A tool is no longer as it was pinned. */
export interface ToolChanged extends ToolName, ToolVersion {
  readonly event: 'tool_changed';
  readonly at: string;
  readonly difference: readonly string[];
}

/** A person has made the changed tool the pinned one. */
export interface ToolAccepted extends ToolName, Stamp {
  readonly event: 'tool_accepted';
  readonly hash: string;
}

export type PinEvent = ToolPinned | ToolChanged | ToolAccepted;

import { execFileSync } from 'node:child_process';
import { delimiter } from 'node:path';

/** This Node, and those that NEWER_NODES lists as PATH would. */
export const NODES = [process.execPath, ...(process.env.NEWER_NODES?.split(delimiter) ?? [])];

/** Zero for a release with no long-term support. */
export const ltsMajorOf = (node) =>
  Number(execFileSync(node, ['-p', 'process.release.lts && parseInt(process.versions.node)'], { env: {} })) || 0;

export function newestLtsNode() {
  const [newest] = NODES.toSorted((a, b) => ltsMajorOf(b) - ltsMajorOf(a));
  if (ltsMajorOf(newest) > 20) return newest;
  throw new Error('Set NEWER_NODES to the path of the node program of the newest LTS release.');
}

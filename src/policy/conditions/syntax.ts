import type { ASTNode } from '@marcbachmann/cel-js';

const childrenOf = ({ op, args }: ASTNode): ASTNode[] =>
  op === 'value' ? [] : ([args].flat(3) as unknown[]).filter((arg): arg is ASTNode => typeof arg === 'object');

/** A node and all that is below it. */
export const nodesOf = (node: ASTNode): ASTNode[] => [node, ...childrenOf(node).flatMap(nodesOf)];

export const textIn = (node: ASTNode | undefined): string | undefined =>
  node?.op === 'value' && typeof node.args === 'string' ? node.args : undefined;

export const isVariable = (node: ASTNode, name: string): boolean => node.op === 'id' && node.args === name;

/** Whether a node is `input` or a plain part of it, such as `input.items[0].date`. */
export const isInput = (node: ASTNode): boolean =>
  node.op === '.' || node.op === '[]' ? isInput(node.args[0]) : isVariable(node, 'input');

/** The type that checking has given a node. */
export const typeOf = (node: ASTNode): string => String((node as { checkedType?: unknown }).checkedType);

/** The fields that are read of a variable, as in `input.amount`. */
export const fieldsOf = (nodes: readonly ASTNode[], variable: string): string[] =>
  nodes.flatMap((node) => (node.op === '.' && isVariable(node.args[0], variable) ? node.args[1] : []));

/** The texts that a variable is compared with, as in `tool == "a"` or `tool in ["a", "b"]`. */
export const comparedWith = (nodes: readonly ASTNode[], variable: string): string[] =>
  nodes.flatMap((node) => {
    if (node.op !== '==' && node.op !== '!=' && node.op !== 'in') return [];
    if (!node.args.some((side) => isVariable(side, variable))) return [];
    const others = node.args.flatMap((side) => (side.op === 'list' ? side.args : side));
    return others.flatMap((other) => textIn(other) ?? []);
  });

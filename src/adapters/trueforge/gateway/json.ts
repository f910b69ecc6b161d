import { z } from 'zod';
import { GatewayError } from './errors.js';

/** A number in it that a double cannot hold is an `ExactNumber`. */
export type JsonObject = Readonly<Record<string, unknown>>;

export function checked<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(body);
  if (error) throw new GatewayError(400, z.prettifyError(error));
  return data;
}

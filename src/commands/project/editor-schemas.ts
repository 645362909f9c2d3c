import type { JsonSchema } from '../../core/base/json-schema.js';
import CATALOG from '../../policy/catalog.js';
import { sharedDefinitions } from '../../policy/define/match-schema.js';
import { settingsSchema } from '../../policy/settings/schema.js';

/** The JSON Schemas that are shipped under `schemas/` for editors, by name. */
export function editorSchemas(): Record<'policies' | 'settings', JsonSchema> {
  const policy = {
    type: 'object',
    required: ['name', 'rule'],
    properties: {
      rule: { oneOf: CATALOG.map(({ ruleName, schema }) => ({ const: ruleName, description: schema.description })) },
    },
    allOf: CATALOG.map(({ ruleName, schema }) => ({
      if: { required: ['rule'], properties: { rule: { const: ruleName } } },
      // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
      then: schema,
    })),
  };
  const reference = { $ref: '#/definitions/policy' };
  return {
    policies: standalone('trueup policies', {
      anyOf: [{ type: 'array', items: reference }, reference],
      definitions: { policy },
    }),
    settings: standalone('trueup settings', settingsSchema),
  };
}

function standalone(title: string, schema: JsonSchema): JsonSchema {
  const definitions = { ...(schema.definitions as object), ...sharedDefinitions };
  const whole = { $schema: 'http://json-schema.org/draft-07/schema#', title, ...schema, definitions };
  return JSON.parse(JSON.stringify(whole).replaceAll('"shared#/', '"#/'));
}

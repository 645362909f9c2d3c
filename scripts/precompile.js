// Part of the build: compiles the schemas that nearly every run needs.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fieldValidator, simpleFieldSchemas } from '../dist/kube/schema.js';
import { definitionSchema } from '../dist/policy/define.js';
import { validator } from '../dist/policy/match-schema.js';
import { CATALOG } from '../dist/presets/catalog.js';
import { settingsSchema } from '../dist/settings/schema.js';

const ofPolicies = [settingsSchema, definitionSchema, ...CATALOG.map(({ schema }) => schema)];
const ofFields = new Map(simpleFieldSchemas().map((schema) => [JSON.stringify(schema), schema]));
const precompiled = [
  ...ofPolicies.map((schema) => validator.precompile(schema)),
  ...[...ofFields.values()].map((schema) => fieldValidator.precompile(schema)),
];
for (const { file, text } of precompiled) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

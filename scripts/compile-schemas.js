// Part of the build: ajv compiles every schema that trueup has of its own to dist/validators/.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { operatorSchema, operatorValidator } from '../src/cluster/operators/operator.ts';
import { indexSchema, indexValidator } from '../src/cluster/state/snapshot.ts';
import { allFieldSchemas, fieldValidator } from '../src/core/kube/schema.ts';
import CATALOG from '../src/policy/catalog.ts';
import { definitionSchema } from '../src/policy/define/define.ts';
import { validator } from '../src/policy/define/match-schema.ts';
import { settingsSchema } from '../src/policy/settings/schema.ts';

for (const [file, code] of [
  ...validator.precompile([settingsSchema, definitionSchema, ...CATALOG.map(({ schema }) => schema)]),
  ...operatorValidator.precompile([operatorSchema]),
  ...indexValidator.precompile([indexSchema]),
  ...fieldValidator.precompile(allFieldSchemas()),
]) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, code);
}

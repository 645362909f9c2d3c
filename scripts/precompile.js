// Part of the build: compiles the schemas that nearly every run needs.
import { writeFileSync } from 'node:fs';
import { fieldValidator, simpleFieldSchemas } from '../dist/kube/schema.js';
import { definitionSchema } from '../dist/policy/define.js';
import { validator } from '../dist/policy/match-schema.js';
import { CATALOG } from '../dist/presets/catalog.js';
import { settingsSchema } from '../dist/settings/schema.js';

const ofPolicies = [settingsSchema, definitionSchema, ...CATALOG.map(({ schema }) => schema)];
writeFileSync(validator.precompiledFile, validator.precompile(ofPolicies));
writeFileSync(fieldValidator.precompiledFile, fieldValidator.precompile(simpleFieldSchemas()));

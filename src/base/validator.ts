import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { Ajv, ErrorObject, Format, ValidateFunction } from 'ajv';
import { digest } from './json.js';
import type { JsonSchema, Violation } from './json-schema.js';
import { listOf, suggest } from './words.js';

const require = createRequire(import.meta.url);
const INT32_MAX = 2 ** 31 - 1;
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a map',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
};

/** Checks values against schemas, which may refer to its definitions as `shared#/definitions/NAME`. */
export class Validator {
  /** Loading ajv and compiling would take a tenth of a run, so the build does it for the schemas that it knows. */
  readonly precompiledFile: string;
  private readonly formats: Record<string, Format>;
  private readonly compiled = new WeakMap<JsonSchema, ValidateFunction>();
  private precompiled?: Record<string, ValidateFunction>;
  private ajv?: Ajv;

  constructor(
    name: string,
    private readonly definitions: Record<string, JsonSchema>,
    formats: Record<string, Format> = {},
  ) {
    this.precompiledFile = fileURLToPath(new URL(`${name}.precompiled.cjs`, import.meta.url));
    this.formats = { int32: { type: 'number', validate: (value) => Math.abs(value) <= INT32_MAX }, ...formats };
  }

  check(schema: JsonSchema, value: unknown): Violation[] {
    this.precompiled ??= existsSync(this.precompiledFile) ? require(this.precompiledFile)(this.formats) : {};
    const validate = this.compiled.get(schema) ?? this.precompiled?.[keyOf(schema)] ?? this.compiler().compile(schema);
    this.compiled.set(schema, validate);
    return validate(value) ? [] : (validate.errors ?? []).map(toViolation);
  }

  /** The text of the precompiled file. */
  precompile(schemas: readonly JsonSchema[]): string {
    const byKey = new Map(schemas.map((schema) => [keyOf(schema), schema]));
    for (const [key, schema] of byKey) this.compiler().addSchema(schema, key);
    const code = require('ajv/dist/standalone')(
      this.compiler(),
      Object.fromEntries([...byKey.keys()].map((key) => [key, key])),
    );
    return `module.exports = (formats, exports = {}) => {\n${code}\nreturn exports;\n};\n`.replace('"use strict";', '');
  }

  private compiler(): Ajv {
    const { Ajv, _ } = require('ajv') as typeof import('ajv');
    const options = { allErrors: true, verbose: true, strict: false, inlineRefs: false, formats: this.formats };
    this.ajv ??= new Ajv({ ...options, code: { source: true, formats: _`formats` } }).addSchema(
      { definitions: this.definitions },
      'shared',
    );
    return this.ajv;
  }
}

function keyOf(schema: JsonSchema): string {
  return `schema${digest(schema, 16)}`;
}

function toViolation({ keyword, instancePath, params, parentSchema, data, message }: ErrorObject): Violation {
  const steps = instancePath.split('/').slice(1);
  const location = steps.map((step) =>
    /^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'),
  );
  switch (keyword) {
    case 'additionalProperties': {
      // Between braces, YAML makes a key of whatever follows a comma.
      const isRestOfValue = (data as Record<string, unknown>)[params.additionalProperty] === null;
      const known = Object.keys(parentSchema?.properties ?? {});
      const hint = isRestOfValue
        ? '; if it is the rest of a value with a comma, quote that value'
        : suggest(params.additionalProperty, known);
      return { location: [...location, params.additionalProperty], message: `is not a known key${hint}` };
    }
    case 'required':
      return { location: [...location, params.missingProperty], message: 'is missing' };
    case 'enum':
      return { location, message: `must be ${listOf(params.allowedValues.filter(Boolean), 'or')}` };
    case 'minLength':
    case 'minItems':
      return { location, message: 'must not be empty' };
    case 'pattern':
      return { location, message: `must be ${parentSchema?.patternDescription ?? params.pattern}` };
    case 'format':
      return { location, message: `is not a valid ${params.format}` };
    case 'type': {
      const types: string[] = [params.type].flat();
      const names = types.map((type) => TYPE_NAMES[type] ?? type);
      return { location, types, message: `${data === null ? 'is empty, but ' : ''}must be ${listOf(names, 'or')}` };
    }
    default:
      return { location, message: message ?? 'is not valid' };
  }
}

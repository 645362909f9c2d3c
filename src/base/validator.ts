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
  private readonly formats: Record<string, Format>;
  private readonly compiled = new WeakMap<JsonSchema, ValidateFunction>();
  private ajv?: Ajv;

  constructor(
    private readonly name: string,
    private readonly definitions: Record<string, JsonSchema>,
    formats: Record<string, Format> = {},
  ) {
    this.formats = { int32: { type: 'number', validate: (value) => Math.abs(value) <= INT32_MAX }, ...formats };
  }

  check(schema: JsonSchema, value: unknown): Violation[] {
    const validate = this.compiled.get(schema) ?? this.compile(schema);
    this.compiled.set(schema, validate);
    return validate(value) ? [] : (validate.errors ?? []).map(toViolation);
  }

  /** Loading ajv and compiling would take a tenth of a run, so the build does it for the schemas that it knows. */
  precompile(schema: JsonSchema): { file: string; text: string } {
    const code = require('ajv/dist/standalone')(this.compiler(), this.compiler().compile(schema));
    const text = `module.exports = (formats, module = {}) => {\n${code}\nreturn module.exports;\n};\n`;
    return { file: this.precompiledFile(schema), text: text.replace('"use strict";', '') };
  }

  private compile(schema: JsonSchema): ValidateFunction {
    const file = this.precompiledFile(schema);
    return existsSync(file) ? require(file)(this.formats) : this.compiler().compile(schema);
  }

  private precompiledFile(schema: JsonSchema): string {
    return fileURLToPath(new URL(`precompiled/${this.name}-${digest(schema, 16)}.cjs`, import.meta.url));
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

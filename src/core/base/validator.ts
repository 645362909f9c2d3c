import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { lazy, perObject, uniqueBy } from './collections.js';
import type { JsonObject } from './json.js';
import { sha256, stepsOfPointer } from './json.js';
import type { JsonSchema, Location, Violation } from './json-schema.js';
import { packagePath } from './package.js';
import { type Formats, SchemaCompiler } from './schema-compiler.js';
import { listOf, suggest } from './words.js';

const require = createRequire(import.meta.url);
export const MISSING = 'is missing';
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a map',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
};

/**
 * Checks values against schemas, which may refer to its definitions as `shared#/definitions/NAME`. Loading ajv and
 * compiling would take a tenth of a run, so the build compiles trueup's own schemas, each to a file of its own.
 */
export class Validator {
  private readonly compiler = lazy(() => new SchemaCompiler(this.formats, this.definition));

  constructor(
    private readonly definitions: Record<string, JsonSchema>,
    private readonly formats: Formats = {},
  ) {}

  check(schema: JsonSchema, value: unknown): Violation[] {
    const validate = this.functionFor(schema);
    if (validate(asJson(value))) return [];
    // A failed `if` only repeats that its `then` or `else` has failed, which has an error of its own.
    const violations = (validate.errors ?? []).filter(({ keyword }) => keyword !== 'if').map(violationOf);
    return uniqueBy(violations, (violation) => JSON.stringify(violation));
  }

  /** For the build: compiles some schemas and all definitions, each with the file in which `check` looks for it. */
  precompile(schemas: readonly JsonSchema[]): [file: string, code: string][] {
    const byFile = new Map([...Object.values(this.definitions), ...schemas].map((schema) => [fileOf(schema), schema]));
    return [...byFile].map(([file, schema]) => [file, this.compiler().toModule(schema)]);
  }

  private readonly functionFor = perObject((schema: JsonSchema): ValidateFunction => {
    const file = fileOf(schema);
    return existsSync(file) ? require(file)(this.formats, this.definition) : this.compiler().toFunction(schema);
  });

  private readonly definition = (name: string): ValidateFunction => {
    const schema = this.definitions[name];
    if (!schema) throw new Error(`a schema refers to shared#/definitions/${name}, which does not exist`);
    return this.functionFor(schema);
  };
}

/** The file of a schema's compiled code. It is named by a hash, so a changed schema never gets stale code. */
function fileOf(schema: JsonSchema): string {
  return packagePath(`dist/validators/${sha256(JSON.stringify(schema)).slice(0, 16)}.cjs`);
}

/** Options written in TypeScript are not pure JSON. This drops undefined keys, and turns functions into `{}`. */
function asJson(value: unknown): unknown {
  if (typeof value === 'string') return value;
  return JSON.parse(JSON.stringify(value ?? null, (_, part) => (typeof part === 'function' ? {} : part)));
}

function stepsOf(pointer: string): Location {
  return stepsOfPointer(pointer).map((step) => (/^(0|[1-9]\d*)$/.test(step) ? Number(step) : step));
}

function violationOf({ keyword, instancePath, propertyName, params, parentSchema, data }: ErrorObject): Violation {
  const say = (message: string, key = propertyName) => ({
    location: [...stepsOf(instancePath), ...(key === undefined ? [] : [key])],
    message,
  });
  switch (keyword) {
    case 'false schema':
      return say('is not allowed');
    case 'additionalProperties': {
      const key: string = params.additionalProperty;
      // In `{ labels: a=b,c=d }` YAML ends the value at the comma, and reads `c=d` as a key with a null value.
      const hint =
        (data as JsonObject)[key] === null
          ? '; if it is the rest of a value with a comma, quote that value'
          : suggest(key, Object.keys(parentSchema?.properties ?? {}));
      return say(`is not a known key${hint}`, key);
    }
    case 'required':
      return say(MISSING, params.missingProperty);
    case 'enum':
      return say(`must be ${listOf(params.allowedValues.filter(Boolean), 'or')}`);
    case 'minLength':
    case 'minItems':
    case 'minProperties':
      return say(params.limit === 1 ? 'must not be empty' : `is too short; the least is ${params.limit}`);
    case 'maxProperties':
      return say(`has too many keys; give ${params.limit} at most`);
    case 'minimum':
      return say(`must be at least ${params.limit}`);
    case 'maximum':
      return say(`must be at most ${params.limit}`);
    case 'pattern':
      return say(`must be ${parentSchema?.patternDescription ?? params.pattern}`);
    case 'format':
      return say(`is not a valid ${params.format}`);
    case 'type': {
      const types: string[] = [parentSchema?.type].flat();
      const names = types.map((type) => TYPE_NAMES[type] ?? type);
      return { ...say(`${data === null ? 'is empty, but ' : ''}must be ${listOf(names, 'or')}`), types };
    }
    default:
      return say(`does not fit its schema's ${keyword}`);
  }
}

import { dereference, format, type OutputUnit, type Schema, validate } from '@cfworker/json-schema';
import { getOrCreate } from './collections.js';
import type { JsonObject } from './json.js';
import type { JsonSchema, Violation } from './json-schema.js';
import { listOf, suggest } from './words.js';

const BASE = new URL('trueup:/schema');
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a map',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
};
/** An error of these keywords only says that a part has failed, and that part has an error of its own. */
const WRAPPERS = new Set(['$ref', 'allOf', 'if', 'properties', 'patternProperties', 'items']);

type Lookup = Record<string, Schema | boolean>;

/**
 * Checks values against schemas, which may refer to its definitions as `shared#/definitions/NAME`. Schemas are
 * interpreted, since compiling them would take a tenth of a run.
 */
export class Validator {
  private readonly shared: Lookup = {};
  private readonly lookups = new WeakMap<JsonSchema, Lookup>();

  constructor(definitions: Record<string, JsonSchema>, formats: Record<string, (text: string) => boolean> = {}) {
    Object.assign(format, formats);
    for (const [name, definition] of Object.entries(definitions)) {
      const ref = `shared#/definitions/${name}`;
      this.shared[ref] = this.shared[new URL(ref, BASE).href] = definition as Schema;
    }
  }

  check(given: JsonSchema, value: unknown): Violation[] {
    const lookup = getOrCreate(this.lookups, given, () =>
      dereference(asJson(given) as Schema, { ...this.shared }, BASE),
    );
    const [schema, data] = [lookup[BASE.href] as Schema, asJson(value)];
    const { errors } = validate(data, schema, '2019-09', lookup, false);
    const violations = errors.flatMap((error, i) => {
      if (WRAPPERS.has(error.keyword)) return [];
      const location = stepsOf(error.instanceLocation);
      if (error.keyword === 'false')
        return errors[i - 1]?.keyword === 'additionalProperties' ? [] : [{ location, message: 'is not allowed' }];
      const rule = stepsOf(error.keywordLocation)
        .slice(0, -1)
        .reduce(
          (part, step) => (step === '$ref' ? lookup[part.__absolute_ref__ ?? part.$ref ?? ''] : part[step]),
          schema,
        );
      const found = location.reduce((part, step) => (part as JsonObject)[step], data);
      return violationsOf(error.keyword, rule, found, errors[i + 1]).map((violation) => ({
        ...violation,
        location: [...location, ...violation.location],
      }));
    });
    return [...new Map(violations.map((violation) => [JSON.stringify(violation), violation])).values()];
  }
}

/** The library throws on undefined and on functions, which options from TypeScript may hold. */
function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? null, (_, part) => (typeof part === 'function' ? {} : part)));
}

function stepsOf(pointer: string): (string | number)[] {
  const steps = pointer.split('/').slice(1).map(decodeURIComponent);
  return steps.map((step) =>
    /^(0|[1-9]\d*)$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'),
  );
}

function violationsOf(keyword: string, rule: Schema, found: unknown, cause: OutputUnit | undefined): Violation[] {
  const say = (message: string, ...location: (string | number)[]) => ({ location, message });
  switch (keyword) {
    case 'additionalProperties': {
      if (cause?.keyword !== 'false') return [];
      const key = String(stepsOf(cause.instanceLocation).at(-1));
      // Between braces, YAML makes a key of whatever follows a comma.
      const hint =
        (found as JsonObject)[key] === null
          ? '; if it is the rest of a value with a comma, quote that value'
          : suggest(key, Object.keys(rule.properties ?? {}));
      return [say(`is not a known key${hint}`, key)];
    }
    case 'required':
      return (rule.required ?? [])
        .filter((key) => !Object.hasOwn(found as object, key))
        .map((key) => say('is missing', key));
    case 'enum':
      return [say(`must be ${listOf((rule.enum ?? []).filter(Boolean), 'or')}`)];
    case 'minLength':
    case 'minItems':
    case 'minProperties':
      return [say(rule[keyword] === 1 ? 'must not be empty' : `is too short; the least is ${rule[keyword]}`)];
    case 'maxProperties':
      return [say(`has too many keys; give ${rule.maxProperties} at most`)];
    case 'minimum':
      return [say(`must be at least ${rule.minimum}`)];
    case 'maximum':
      return [say(`must be at most ${rule.maximum}`)];
    case 'pattern':
      return [say(`must be ${rule.patternDescription ?? rule.pattern}`)];
    case 'format':
      return [say(`is not a valid ${rule.format}`)];
    case 'type': {
      const types = [rule.type ?? []].flat();
      const names = types.map((type) => TYPE_NAMES[type] ?? type);
      return [{ ...say(`${found === null ? 'is empty, but ' : ''}must be ${listOf(names, 'or')}`), types }];
    }
    default:
      return [say(`does not fit its schema's ${keyword}`)];
  }
}

import { createRequire } from 'node:module';
import type { KeywordDefinition, ValidateFunction } from 'ajv';
import type { Ajv2019 } from 'ajv/dist/2019.js';
import type { JsonSchema } from './json-schema.js';

const require = createRequire(import.meta.url);

export type Formats = Record<string, (text: string) => boolean>;

/** Compiles schemas with ajv. ajv is slow to load, so only the constructor loads it. */
export class SchemaCompiler {
  private readonly ajv: Ajv2019;

  constructor(formats: Formats, definition: (name: string) => ValidateFunction) {
    const { Ajv2019, _ } = require('ajv/dist/2019.js') as typeof import('ajv/dist/2019.js');
    const { callRef } =
      require('ajv/dist/vocabularies/core/ref.js') as typeof import('ajv/dist/vocabularies/core/ref.js');
    this.ajv = new Ajv2019({
      // `Validator` words its own messages, and needs each error's schema and data for that.
      allErrors: true,
      verbose: true,
      messages: false,
      // trueup's schemas have keywords that ajv does not know, such as `patternDescription` and `mergeKeys`.
      strict: false,
      logger: false,
      meta: false,
      validateSchema: false,
      addUsedSchema: false,
      ownProperties: true,
      multipleOfPrecision: 9,
      formats,
      code: { source: true, formats: _`formats` },
    });
    require('ajv-formats')(this.ajv, { keywords: false });

    // With `$ref`, ajv would copy PodSpec's code into dozens of compiled schemas. This keyword calls a shared function.
    this.ajv.addKeyword({
      keyword: 'sharedDefinition',
      before: '$ref',
      code(context) {
        const lookUp = context.gen.scopeValue('func', { ref: definition, code: _`definition` });
        callRef(context, context.gen.const('shared', _`${lookUp}(${context.schema})`));
      },
    });

    // ajv checks keywords in the order that they were added. Adding this one again reports unknown keys last.
    const unknownKeys = this.ajv.getKeyword('additionalProperties') as KeywordDefinition;
    this.ajv.removeKeyword('additionalProperties').addKeyword({ ...unknownKeys, before: 'unevaluatedProperties' });
  }

  toFunction(schema: JsonSchema): ValidateFunction {
    const text = JSON.stringify(schema).replaceAll('"$ref":"shared#/definitions/', '"sharedDefinition":"');
    return this.ajv.compile(JSON.parse(text));
  }

  /** The compiled schema as the source of a CommonJS module, which exports `(formats, definition) => validate`. */
  toModule(schema: JsonSchema): string {
    const code: string = require('ajv/dist/standalone/index.js')(this.ajv, this.toFunction(schema));
    return `module.exports = (formats, definition) => {\nconst module = {};\n${code}\nreturn module.exports;\n};\n`;
  }
}

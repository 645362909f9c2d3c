import { createRequire } from 'node:module';
import { lazy } from './collections.js';

const require = createRequire(import.meta.url);

const onFirstUse = <Library>(name: string) => lazy((): Library => require(name));

// Most runs need few of these libraries, so each loads on first use. The callers are synchronous, hence `require`.

export const ignore = onFirstUse<typeof import('ignore')>('ignore');
/** `require` gives js-yaml's CommonJS build, which on Node 20 is twice as fast as its ES module. */
export const jsYaml = onFirstUse<typeof import('js-yaml')>('js-yaml');
export const jsoncParser = onFirstUse<typeof import('jsonc-parser')>('jsonc-parser');
export const picomatch = onFirstUse<typeof import('picomatch')>('picomatch');
export const properLockfile = onFirstUse<typeof import('proper-lockfile')>('proper-lockfile');
export const yaml = onFirstUse<typeof import('yaml')>('yaml');
export const yamlUtil = onFirstUse<typeof import('yaml/util')>('yaml/util');

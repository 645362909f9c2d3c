import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

function onFirstUse<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= require(name) as Library);
}

// Most runs need few of these libraries, and the code that calls them cannot wait for an `import()`.

export const ignore = onFirstUse<typeof import('ignore')>('ignore');
/** On Node 20 this CommonJS build is also twice as fast as js-yaml's ES module. */
export const jsYaml = onFirstUse<typeof import('js-yaml')>('js-yaml');
export const jsoncParser = onFirstUse<typeof import('jsonc-parser')>('jsonc-parser');
export const picomatch = onFirstUse<typeof import('picomatch')>('picomatch');
export const properLockfile = onFirstUse<typeof import('proper-lockfile')>('proper-lockfile');
export const yaml = onFirstUse<typeof import('yaml')>('yaml');
export const yamlUtil = onFirstUse<typeof import('yaml/util')>('yaml/util');
